"""Opening the port, and running Uvicorn on it until a signal ends the server."""

import logging
import os
import socket
import sys
from typing import Any, NamedTuple

import python_multipart
import uvicorn

from mtrain.errors import InputError
from mtrain.filesystem import temporary_folder
from mtrain.server.app import make_app
from mtrain.server.connections import KEEP_ALIVE_SECONDS, Connection
from mtrain.server.guard import AccessPolicy
from mtrain.server.offers import ServedDirections
from mtrain.server.worker import Worker

# The worker gives up Python's lock for each of torch's operations. Beside a parser, it would often
# wait the usual 5 ms to get it back.
SWITCH_SECONDS = 0.0001

_REACHED_AT = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Address(NamedTuple):
    family: socket.AddressFamily
    host: str  # in numbers
    rest: list[Any]  # the port, and more for IPv6


def find_address(host: str, port: int) -> Address:
    try:
        family, *_, (numbers, *rest) = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise InputError(f"--host {host}: that address is not known.") from None
    return Address(family, str(numbers), rest)


def listen(address: Address) -> socket.socket:
    try:
        listener = socket.create_server((address.host, *address.rest), family=address.family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {address.host}, port {address.rest[0]}: "
            f"{os.strerror(error.errno or 0)}. Choose another --port or --host."
        ) from None
    # Connections inherit this. Without it, each reply would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(listener: socket.socket, directions: ServedDirections, access: AccessPolicy) -> None:
    """On SIGTERM or Ctrl-C, Uvicorn answers what it has accepted, and raises the signal again."""
    logging.getLogger(python_multipart.__name__).setLevel(logging.CRITICAL)  # it quotes requests
    sys.setswitchinterval(SWITCH_SECONDS)
    with temporary_folder() as folder, Worker() as worker:
        app = make_app(directions, worker, access, folder)
        config = uvicorn.Config(
            app,
            access_log=False,  # it would have the texts that are sent in a query
            log_config=None,
            lifespan="off",
            ws="none",
            http=Connection,
            backlog=256,  # asyncio accepts so many at once, before any of them can be dropped
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
        )
        _Server(config).run([listener])


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or []:
            host, port = listener.getsockname()[:2]
            host = _REACHED_AT.get(host, host)
            print(f"http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
