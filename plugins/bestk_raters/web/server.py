"""A web server inside the run's own event loop."""

from __future__ import annotations

import errno
import socket
from collections.abc import AsyncIterator, Generator
from contextlib import asynccontextmanager, contextmanager

import anyio
import uvicorn

from bestk_framework import InputError

from .site import Site

DEFAULT_PORT = 8000


def listen(host: str, port: int | None, last_port: int | None) -> socket.socket:
    """Port 0 takes a free one. Like no port at all, it prefers the last, so that links last."""
    if port == 0 and last_port:
        try:
            return listen(host, last_port, None)
        except InputError:
            pass
    if port is None:
        port = last_port or DEFAULT_PORT
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} on {host} is in use by another program. Give another with --port."
            ) from error
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Check --host and --port."
        ) from error
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        yield  # Signals are the run's.


@asynccontextmanager
async def serving(site: Site, listener: socket.socket) -> AsyncIterator[None]:
    server = _Server(
        uvicorn.Config(
            site,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # Addresses hold the keys.
            server_header=False,
            date_header=False,
            proxy_headers=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,
        )
    )

    async def serve() -> None:
        with anyio.CancelScope(shield=True):  # Answers under way are sent, however the run ends.
            await server.serve([listener])

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(serve)
        try:
            yield
        finally:
            server.should_exit = True
