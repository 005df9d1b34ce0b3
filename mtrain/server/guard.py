"""What stands before every route: who may call, and how a failure becomes a reply."""

import hmac
import ipaddress
import logging
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mtrain.errors import InputError, is_out_of_memory

log = logging.getLogger(__name__)

RETRY_SECONDS = 2
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")  # how their names start


class Refusal(Exception):
    """Bad input, with fields for the reply that help the caller to ask again."""

    def __init__(self, message: str, **fields: object) -> None:
        super().__init__(message)
        self.fields = fields


@dataclass(frozen=True)
class AccessPolicy:
    key: str = ""
    hosts: Sequence[str] | None = ()  # besides this machine's own; None allows any
    origins: Sequence[str] = ()  # besides the server's own page
    show_matches: bool = False  # to any caller

    def may_read_memory(self, request: Request) -> bool:
        """Unless the operator allows it, only where no caller can be from somewhere else."""
        has_guests = self.hosts is None or self.hosts or self.origins
        return self.show_matches or not (has_guests or _is_forwarded(request))

    def check_key(self, given: object) -> None:
        if self.key and not given:
            raise HTTPException(403, "This server needs an API key. Give it as api_key.")
        sent, own = (str(each).encode(errors="backslashreplace") for each in (given, self.key))
        if self.key and not hmac.compare_digest(sent, own):
            raise HTTPException(403, "Invalid API key")

    def check_caller(self, headers: Headers) -> None:
        """Any web page can make a browser post a form here, or point its own name at 127.0.0.1."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = host_name(host)
        if self.hosts is not None and not is_loopback(name) and name not in self.hosts:
            raise HTTPException(400, "This Host is not allowed. The server needs --allow-host.")
        # A proxy may change the Host, but a browser still knows its page.
        is_own = _origin_fits_host(headers) or headers.get("sec-fetch-site") == "same-origin"
        if not (is_own or origin in self.origins or "*" in self.origins):
            raise HTTPException(403, f"The server needs --allow-origin {origin} for this caller.")


class Guard:
    def __init__(self, app: ASGIApp, access: AccessPolicy) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)  # a report has a stricter policy
            await send(message)

        app = self._app
        try:
            self._access.check_caller(Headers(scope=scope))
        except HTTPException as refusal:
            app = await explain(Request(scope), refusal)
        await _lingering(app, scope, receive, send_with_headers)


async def _lingering(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """A refusal is sent at once, but it ends only when the rest of its request has arrived.

    Or the connection would close under a caller that is still sending, as nginx or urllib is, and
    that caller would report a broken pipe and not the cause.
    """
    has_arrived = False

    async def receive_more() -> Message:
        nonlocal has_arrived
        message = await receive()
        has_arrived = not message.get("more_body")
        return message

    async def send_and_wait(message: Message) -> None:
        if message["type"] == "http.response.body" and not (
            has_arrived or message.get("more_body")
        ):
            await send({**message, "more_body": True})
            while not has_arrived:
                await receive_more()
            message = {"type": "http.response.body"}
        await send(message)

    await app(scope, receive_more, send_and_wait)


class Capacity:
    """How much work of one kind may be waiting at once."""

    def __init__(self, size: int) -> None:
        self._size, self._taken = size, 0

    @contextmanager
    def take(self, size: int = 1) -> Iterator[None]:
        if self._taken and self._taken + size > self._size:
            wait = {"Retry-After": str(RETRY_SECONDS)}
            raise HTTPException(429, "The server is busy. Try again in a moment.", wait)
        self._taken += size
        try:
            yield
        finally:
            self._taken -= size


async def explain(_request: Request, failure: Exception) -> Response:
    """The reply to a failure, in LibreTranslate's form."""
    match failure:
        case HTTPException():
            return JSONResponse({"error": failure.detail}, failure.status_code, failure.headers)
        case InputError():
            return JSONResponse({"error": str(failure)}, 400)
        case Refusal():
            return JSONResponse({"error": str(failure)} | failure.fields, 400)
        case ClientDisconnect():
            return Response(status_code=400)  # nobody reads it
    cause = "it is out of memory" if is_out_of_memory(failure) else "mtrain has a bug"
    frames = "".join(traceback.format_tb(failure.__traceback__))  # the message may quote a text
    log.warning(f"A request failed, because {cause}:\n{frames}{type(failure).__name__}")
    return JSONResponse({"error": f"The server cannot translate this, because {cause}."}, 500)


def _is_forwarded(request: Request) -> bool:
    """A proxy on this machine needs no --allow-host if it replaces the Host.

    Left to its defaults, nginx adds no header, but speaks HTTP/1.0, which today's clients don't.
    """
    return (
        any(name.startswith(PROXY_HEADERS) for name in request.headers)
        or request.scope["http_version"] == "1.0"
        or not _origin_fits_host(request.headers)
    )


def _origin_fits_host(headers: Headers) -> bool:
    host = headers.get("host", "").lower()
    return headers.get("origin") in (None, f"http://{host}", f"https://{host}")


def host_name(host: str) -> str:
    """`::1` for `[::1]:5000`."""
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def is_loopback(name: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(name).is_loopback
    return name == "localhost"
