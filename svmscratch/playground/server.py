"""The playground's web server. It listens on loopback, and answers only its own page."""

import asyncio
import errno
import socket
import threading
from collections.abc import Callable

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from svmscratch.errors import InputError, Option
from svmscratch.playground import assets
from svmscratch.playground.installed import Installed
from svmscratch.playground.responder import ACTIONS, Responder
from svmscratch.playground.scene import Scene

LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 100_000  # bytes, which hold the most points at full precision
CHECK_SECONDS = 0.05  # how often a slow request is asked whether anyone still waits for it
HEADERS = {"Cache-Control": "no-store", "Content-Security-Policy": "frame-ancestors 'none'"}


def application(first: Scene, closing: Callable[[], bool] = lambda: False) -> Starlette:
    """The web application: the page, a heartbeat, and an address for each of the ACTIONS.

    The page is read here, once, so no request can name a file. `closing` says whether the server
    is shutting down.
    """
    html = assets.page("served.js")
    responder = Responder(first, Installed())

    async def page(request: Request) -> Response:
        return HTMLResponse(html, headers=HEADERS)

    async def alive(request: Request) -> Response:
        return Response(status_code=204, headers=HEADERS)

    async def ask(request: Request) -> Response:
        """The work is done in a thread, which stops if the page gives up on its request."""
        try:
            link = (await request.body()).decode(errors="replace")
        except ClientDisconnect:
            return Response(status_code=400)
        action = request.url.path.strip("/")
        unwanted = threading.Event()
        reply = asyncio.to_thread(responder.respond, action, link, unwanted.is_set)
        work = asyncio.create_task(reply)
        while True:
            await asyncio.wait([work], timeout=CHECK_SECONDS)
            if work.done():
                return Response(work.result(), media_type="application/json")
            if closing() or await request.is_disconnected():
                unwanted.set()

    routes = [Route("/", page), Route("/alive", alive)]
    routes += [Route(f"/{action}", ask, methods=["POST"]) for action in ACTIONS]
    # The check of the host stops a site that makes its own name resolve to this machine (DNS
    # rebinding). The check of the origin stops any other site.
    guards = [
        Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"]),
        Middleware(same_origin),
    ]
    return Starlette(routes=routes, middleware=guards, max_body_size=LARGEST_REQUEST)


def same_origin(app: ASGIApp) -> ASGIApp:
    """Refuse what a page from elsewhere sends. A browser names that page's origin in any POST."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        own = f"http://{headers.get('host')}"
        if headers.get("origin", own) == own:
            await app(scope, receive, send)
        else:
            refusal = PlainTextResponse("Only the playground's own page may ask.", status_code=403)
            await refusal(scope, receive, send)

    return guarded


def listen(port: int) -> socket.socket:
    """A socket on that port, or on any free one if it is 0."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else "the system does not allow it"
        raise InputError(
            f"Cannot listen on port {port}: {why}. Give another, or ",
            Option("port", 0),
            " for any free one.",
        ) from None
    # Otherwise a reply's body waits until its headers are acknowledged, which can take 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def server_of(first: Scene) -> uvicorn.Server:
    """A server that says nothing unless it fails. Start it with `.run([socket])`."""
    app = application(first, lambda: server.should_exit)
    settings = {"lifespan": "off", "ws": "none", "proxy_headers": False, "log_level": "error"}
    server = uvicorn.Server(uvicorn.Config(app, **settings))  # type: ignore[arg-type]
    return server
