"""Who may read and write, and the headers that keep a page from loading anything foreign."""

from base64 import b64encode
from hmac import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sweepbench.settings import is_loopback

VIEWER_USER = "sweepbench"
VIEWER_PASSWORD = "SWEEPBENCH_VIEWER_PASSWORD"
HEALTH_PATH = "/healthcheck"

POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'; img-src 'self' data: blob:; style-src 'self'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """Middleware that every request passes."""

    def __init__(self, app: ASGIApp, password: str | None) -> None:
        self._app = app
        self._login = password and b"Basic " + b64encode(f"{VIEWER_USER}:{password}".encode())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if scope["path"] == HEALTH_PATH:
            return PlainTextResponse("OK")
        if self._login:
            if not compare_digest(headers.get("authorization", "").encode("latin-1"), self._login):
                challenge = {"WWW-Authenticate": 'Basic realm="sweepbench", charset="UTF-8"'}
                return PlainTextResponse(f"Log in as {VIEWER_USER}.", 401, challenge)
        # Another site can point its own name at 127.0.0.1, and its pages could then read ours.
        elif not is_loopback(_without_port(headers.get("host", ""))):
            return PlainTextResponse(
                f"Open the viewer as 127.0.0.1 or localhost, or set {VIEWER_PASSWORD}.", 403
            )
        if scope["method"] not in ("GET", "HEAD") and not _is_from_our_page(headers):
            return PlainTextResponse("Only the viewer's own pages may change anything.", 403)
        return None


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_from_our_page(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site only to HTTPS and loopback. Unlike Host, a proxy keeps it."""
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    return headers.get("origin", "").partition("://")[2] == headers.get("host")
