"""Closing the connections that keep the server waiting, and keeping their number bounded.

Uvicorn only times the silence after a reply. Here a caller falls behind whenever the server waits
for it, and catches up by sending its body or reading its reply. Too far behind, it is dropped.
"""

import asyncio
import json
import math
from http import HTTPStatus
from time import monotonic

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_CONNECTIONS = 400  # Linux lets a process open 1,024 files
MIN_BYTES_PER_SECOND = 500  # of a body, as in Apache's mod_reqtimeout
PATIENT_SECONDS = 30
KEEP_ALIVE_SECONDS = 75  # longer than a load balancer keeps an idle connection
STOPPING_SECONDS = 2
CHECK_SECONDS = 0.5


class Connection(H11Protocol):
    _patience: float = PATIENT_SECONDS
    _unsent, _is_stopping = 0, False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._behind_since = monotonic()
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check)
        if len(self.connections) > MAX_CONNECTIONS:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        """Unfinished headers earn no time, nor does the rest of a body that has been refused."""
        request, was_resting = self.cycle, self._patience == KEEP_ALIVE_SECONDS
        super().data_received(data)
        self._patience = PATIENT_SECONDS
        if was_resting or self.cycle is not request:
            self._catch_up()
        elif self.conn.our_state is h11.SEND_RESPONSE:
            self._catch_up(len(data) / MIN_BYTES_PER_SECOND)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._catch_up()

    def on_response_complete(self) -> None:
        self._behind_since = monotonic()
        if self.conn.their_state is h11.DONE and not self.transport.get_write_buffer_size():
            self._patience = KEEP_ALIVE_SECONDS
        super().on_response_complete()

    def shutdown(self) -> None:
        """The server is stopping. From here on, nothing that a caller does earns it more time."""
        self._behind_since, self._is_stopping = monotonic(), True
        super().shutdown()

    @property
    def _is_served(self) -> bool:
        """Whether the caller has done its part, and waits for the server."""
        return (
            self.conn.our_state is h11.SEND_RESPONSE
            and self.conn.their_state is not h11.SEND_BODY
            and not self.transport.get_write_buffer_size()
        )

    def _catch_up(self, seconds: float = math.inf) -> None:
        if not self._is_stopping:
            self._behind_since = min(self._behind_since + seconds, monotonic())

    def _check(self) -> None:
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check)
        before, self._unsent = self._unsent, self.transport.get_write_buffer_size()
        if self._unsent < before:
            self._catch_up()
        behind = monotonic() - self._behind_since
        if self._is_served:
            self._behind_since = monotonic()
        elif self._is_stopping and behind > STOPPING_SECONDS:
            self._drop(HTTPStatus.SERVICE_UNAVAILABLE, "The server is stopping.")
        elif behind > self._patience:
            self._drop(HTTPStatus.REQUEST_TIMEOUT, "The request arrives too slowly.")

    def _make_room(self) -> None:
        """Drop the caller that is furthest behind, so that idle ones can't lock others out."""
        waiting = (x for x in self.connections if isinstance(x, Connection) and not x._is_served)
        slowest = min(waiting, key=lambda each: each._behind_since)
        slowest._drop(HTTPStatus.SERVICE_UNAVAILABLE, "The server has too many connections.")

    def _drop(self, status: HTTPStatus, cause: str) -> None:
        """Only a caller in the middle of a request is told why: no other expects a reply."""
        if self.conn.our_state is h11.SEND_RESPONSE:
            body = json.dumps({"error": cause})
            self.transport.write(
                f"HTTP/1.1 {status.value} {status.phrase}\r\nConnection: close\r\n"
                f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
                f"{body}".encode()
            )
        self.connections.discard(self)
        self.transport.abort()  # `close` would wait for the caller to read
