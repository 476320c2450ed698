"""What every request must pass: it is addressed to this computer, from our page, with the token."""

import re
from hmac import compare_digest

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tumorlab.web.faults import explain_crash
from tumorlab.web.pages import refuse

HEALTH_PATHS = ("/api/health", "/health")
# Any port, so that an SSH tunnel works. Any other name is a foreign site that resolves to us.
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
HEADERS = {
    b"content-security-policy": (
        b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
        b"frame-ancestors 'none'"
    ),
    b"cache-control": b"no-store",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
    b"cross-origin-resource-policy": b"same-origin",
}


class Guards:
    """The token is never a cookie, since a browser sends those to every port of this computer."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((HEADERS | dict(message["headers"])).items())
            await send(message)

        request = Request(scope)
        try:
            await (self._refuse(request) or self.app)(scope, receive, send_guarded)
        except ClientDisconnect:
            return
        except Exception as error:
            await refuse(request, 500, explain_crash(error))(scope, receive, send_guarded)

    def _refuse(self, request: Request) -> ASGIApp | None:
        host = request.headers.get("host", "")
        if not OWN_HOST.fullmatch(host):
            return refuse(request, 403, "tumorlab answers only at 127.0.0.1 or localhost.")
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return refuse(request, 403, "Pages of other sites may not call tumorlab.")
        if request.scope["path"] in HEALTH_PATHS:
            return None
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        given = bearer if scheme.lower() == "bearer" else request.query_params.get("token", "")
        if not compare_digest(given.strip().encode(), self.token.encode()):
            return refuse(
                request,
                401,
                "The token is missing or wrong. Open the link that `tumorlab serve` printed: it "
                "changes at each start. Programs send its token as `Authorization: Bearer TOKEN`.",
                {"WWW-Authenticate": "Bearer"},
            )
        request.state.token = self.token
        return None
