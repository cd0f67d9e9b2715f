"""Stands before every route: turns away other sites, and keeps bodies and queues within bounds."""

import asyncio
from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from parser.integrations.server import limits
from parser.integrations.server.refusal import Refusal

PLAIN_ERRORS = ("/process", "/models", "/weblicht")  # UDPipe's clients print the body
OPEN_PATHS = ("/", "/health")  # another site may link to them, and they answer under any load
SAFE_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
CHUNK_BYTES = 1 << 20


def refusing(path: str, refusal: Refusal) -> Response:
    headers = {"Retry-After": "1"} if refusal.status == HTTPStatus.SERVICE_UNAVAILABLE else None
    if path.startswith(PLAIN_ERRORS):
        return PlainTextResponse(f"{refusal.message}\n", refusal.status, headers)
    return JSONResponse({"detail": refusal.message}, refusal.status, headers)


class Guard:
    """`hosts` are the names that the Host header may have. Without any, it may have all."""

    def __init__(self, app: ASGIApp, hosts: Sequence[str], origins: Sequence[str]) -> None:
        self._app, self._hosts, self._origins = app, hosts, origins
        self._room = {False: limits.MAX_SMALL_REQUESTS, True: limits.MAX_LARGE_REQUESTS}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *SAFE_HEADERS]
            # The server waits for a slow reader only between chunks, which keeps its place taken.
            while len(body := memoryview(message.get("body", b""))) > CHUNK_BYTES:
                await send({**message, "body": bytes(body[:CHUNK_BYTES]), "more_body": True})
                rest = body[CHUNK_BYTES:]
                message["body"] = rest if len(rest) > CHUNK_BYTES else bytes(rest)
            await send(message)

        request = Request(scope, receive)
        try:
            self._check_site(scope["path"], request.headers)
            if scope["path"] in OPEN_PATHS:
                await self._app(scope, receive, send_safely)
            else:
                await self._admit(request, send_safely)
        except Refusal as refusal:
            await refusing(scope["path"], refusal)(scope, receive, send_safely)
        except ClientDisconnect:
            pass

    def _check_site(self, path: str, headers: Headers) -> None:
        """A page elsewhere can post a form here, or point a name of its own at this address."""
        host, origin = headers.get("host", ""), headers.get("origin")
        if self._hosts and _host_name(f"//{host}") not in self._hosts:
            raise Refusal(f"the Host header must name {', '.join(self._hosts)}")
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_foreign |= origin not in (None, f"http://{host}", f"https://{host}")
        if is_foreign and origin not in self._origins and path not in OPEN_PATHS:
            cause = "pages of other sites may not use this server; see --allow_origin"
            raise Refusal(cause, HTTPStatus.FORBIDDEN)

    async def _admit(self, request: Request, send: Send) -> None:
        length = int(request.headers.get("content-length", 0))
        _check_size(length)
        is_large = length > limits.SMALL_BYTES or "transfer-encoding" in request.headers
        if not self._room[is_large]:
            cause = f"too many {'large ' * is_large}requests are waiting; try again shortly"
            raise Refusal(cause, HTTPStatus.SERVICE_UNAVAILABLE)
        self._room[is_large] -= 1
        try:
            messages: list[Message] = [{"type": "http.request", "body": await _body(request)}]

            async def receive() -> Message:
                return messages.pop() if messages else await request.receive()

            await self._app(request.scope, receive, send)
        finally:
            self._room[is_large] += 1


def _host_name(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(limits.MAX_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        cause = f"the body did not arrive within {limits.MAX_BODY_SECONDS} seconds"
        raise Refusal(cause, HTTPStatus.REQUEST_TIMEOUT) from None
    return bytes(body)


def _check_size(length: int) -> None:
    if length > limits.MAX_BODY_BYTES:
        cause = f"the request is larger than the limit of {limits.MAX_BODY_BYTES:,} bytes"
        raise Refusal(f"{cause}; send less text at a time", HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
