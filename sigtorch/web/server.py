"""The service: the API, its guard and its two pages."""

from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse

from sigtorch import __version__
from sigtorch.errors import NotJudged, SigtorchError
from sigtorch.gallery.gallery import Gallery
from sigtorch.markup import render
from sigtorch.web.api import router
from sigtorch.web.guard import Guard, is_loopback
from sigtorch.web.workload import Workload

SCRIPT = Path(__file__).with_name("app.js")


def create_app(gallery: Gallery, token: str | None = None) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other sites.
    app = FastAPI(title="sigtorch", version=__version__, docs_url=None, redoc_url=None)
    app.state.gallery, app.state.workload = gallery, Workload()
    app.include_router(router)
    app.add_middleware(Guard, token=token)

    @app.exception_handler(SigtorchError)
    def refuse(_: Request, error: SigtorchError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotJudged) else 400)

    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        return HTMLResponse(render("review.html"))

    @app.get("/app.js", include_in_schema=False)
    def script() -> FileResponse:
        return FileResponse(SCRIPT, media_type="text/javascript")

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        return HTMLResponse(render("api.html", api=app.openapi()))

    return app


def run(gallery: Gallery, host: str, port: int, token: str | None) -> None:
    if not (token or is_loopback(host)):
        raise SigtorchError(f"Listening on {host} needs a token: set SIGTORCH_TOKEN or --token.")
    uvicorn.run(create_app(gallery, token), host=host, port=port)
