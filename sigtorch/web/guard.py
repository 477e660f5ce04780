"""What a request must pass before the service looks at it."""

import hmac
import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD = 50_000_000
TOO_LARGE = f"A request can have at most {MAX_UPLOAD:,} bytes."
PUBLIC = {"/", "/docs", "/openapi.json"}  # they hold nothing from the gallery
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "img-src data:; style-src 'self' 'unsafe-inline'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        # Another site can point its own name at this machine, but the Host header then shows it.
        if not self.token and not is_loopback(re.sub(r":\d+$", "", host)):
            return 403, "Without a token, the service answers only as localhost."
        if int(headers.get("content-length", 0)) > MAX_UPLOAD:
            return 413, TOO_LARGE
        if path in PUBLIC or path.startswith("/static/"):
            return None
        same_origin = headers.get("origin", f"//{host}").partition("//")[2] == host
        if not same_origin or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return 403, "Requests from other web sites are refused."
        given = headers.get("authorization", "").encode("latin-1")
        if self.token and not hmac.compare_digest(given, f"Bearer {self.token}".encode()):
            return 401, "Send the service's token, as 'Authorization: Bearer TOKEN'."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_UPLOAD:  # a chunked upload does not state its length
                raise HTTPException(413, TOO_LARGE)
            return message

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        app = self.app
        if scope["type"] == "http" and (
            refusal := self._refusal(scope["path"], Headers(scope=scope))
        ):
            app = JSONResponse({"detail": refusal[1]}, refusal[0])
        await app(scope, receive_limited, send_guarded)
