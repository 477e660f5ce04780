"""The service: the API, its guard and its two pages."""

import mimetypes
from pathlib import Path

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from sigtorch import __version__
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.gallery.database import NotFound, Unavailable, Unconfirmed
from sigtorch.gallery.gallery import Gallery
from sigtorch.markup import render
from sigtorch.web import checking, keeping, reviewing
from sigtorch.web.guard import Guard, is_loopback
from sigtorch.web.workload import Workload, verify_on_processes

STATIC = Path(__file__).with_name("static")
CODES = {NotJudged: 404, NotFound: 404, Unconfirmed: 409}


def create_app(
    gallery: Gallery, token: str | None = None, reviewer_header: str | None = None
) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other sites.
    app = FastAPI(title="sigtorch", version=__version__, docs_url=None, redoc_url=None)
    gallery.store.is_new = not gallery.store.path.exists()
    app.state.gallery, app.state.workload = gallery, Workload()
    app.state.reviewer_header = reviewer_header
    for module in (checking, keeping, reviewing):
        app.include_router(module.router)
    mimetypes.add_type("text/javascript", ".js")  # Windows may call it text/plain
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_middleware(Guard, token=token)

    @app.exception_handler(SigtorchError)
    def refuse(_: Request, error: SigtorchError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, CODES.get(type(error), 400))

    @app.exception_handler(Unavailable)
    def put_off(_: Request, error: Unavailable) -> JSONResponse:
        detail = f"The gallery cannot be used just now, and nothing was changed ({error.cause})."
        return JSONResponse({"detail": detail}, 503)

    @app.exception_handler(400)
    async def blame_rightly(request: Request, error: HTTPException) -> Response:
        """FastAPI calls any failure to store an upload a bad request."""
        if isinstance(cause := error.__cause__, OSError):
            detail = f"The service cannot write to its temporary folder ({cause.strerror})."
            return JSONResponse({"detail": detail}, 503)
        return await http_exception_handler(request, error)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        return HTMLResponse(render("api.html", api=app.openapi()))

    return app


def run(
    gallery: Gallery, host: str, port: int, token: str | None, reviewer_header: str | None = None
) -> None:
    if not (token or is_loopback(host)):
        raise SigtorchError(f"Listening on {host} needs a token: set SIGTORCH_TOKEN or --token.")
    verify_on_processes(gallery)
    uvicorn.run(create_app(gallery, token, reviewer_header), host=host, port=port)
