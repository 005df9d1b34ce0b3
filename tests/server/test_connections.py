"""Callers that keep the server waiting. The clock and the network are made up."""

import asyncio

import pytest
import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from uvicorn.server import ServerState

from mtrain.server import connections
from mtrain.server.connections import Connection

GET = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"
LONG_WORK = b"GET /work HTTP/1.1\r\nHost: a\r\n\r\n"
POST = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 600000\r\n\r\n"
REFUSED = POST.replace(b"/", b"/refused", 1)


class Caller(asyncio.Transport):
    def __init__(self, world, reads):
        super().__init__()
        self.world, self.reads, self.got, self.unread, self.closed_at = world, reads, b"", 0, None
        self.connection = Connection(world.config, world.state, {}, world.loop)
        self.connection.connection_made(self)

    def send(self, data):
        if self.closed_at is None:
            self.connection.data_received(data)
            self.world.settle()
        return self

    def write(self, data):
        self.got += data
        self.unread += 0 if self.reads else len(data)

    def get_write_buffer_size(self):
        return self.unread

    def abort(self):
        if self.closed_at is None:
            self.closed_at = self.world.now
            self.world.loop.call_soon(self.connection.connection_lost, None)

    def close(self):
        if not self.unread:
            self.abort()

    def is_closing(self):
        return self.closed_at is not None

    pause_reading = resume_reading = lambda self: None


class World:
    def __init__(self):
        self.now, self.loop, self.work = 0.0, asyncio.new_event_loop(), asyncio.Event()
        self.loop.time = lambda: self.now
        self.state = ServerState()
        self.config = uvicorn.Config(
            self.app, log_config=None, ws="none", interface="asgi3", timeout_keep_alive=75
        )

    async def app(self, scope, receive, send):
        try:
            if scope["path"] != "/refused":
                await Request(scope, receive).body()
        except ClientDisconnect:
            return
        if scope["path"] == "/work":
            await self.work.wait()
        await Response(b"a" * 1000)(scope, receive, send)

    def call(self, data=b"", reads=True):
        caller = Caller(self, reads)
        return caller.send(data) if data else caller

    def settle(self):
        self.loop.run_until_complete(asyncio.sleep(0))

    def wait(self, seconds, each_second=lambda: None):
        for _ in range(seconds):
            self.now += 1
            self.settle()
            each_second()


@pytest.fixture
def world(monkeypatch):
    world = World()
    monkeypatch.setattr(connections, "monotonic", lambda: world.now)
    yield world
    world.work.set()
    world.wait(100)
    assert not world.state.connections and not world.state.tasks
    world.loop.close()


@pytest.mark.parametrize(
    ("start", "each_second", "closed_at", "reply"),
    [
        (b"", b"", 31, b""),
        (GET[:-2], b"A: " + b"a" * 200 + b"\r\n", 31, b""),
        (POST, b"", 31, b"408"),
        (POST, b"a", 31, b"408"),
        (POST + b"a" * 500_000, b"a", 31, b"408"),  # a quick start saves up no time
        (POST, b"a" * 250, 60, b"408"),
        (REFUSED, b"a" * 1000, 31, b"200"),
        (GET, b"", 75, b"200"),
        (GET, b"G", 32, b"200"),
    ],
    ids=range(9),
)
def test_idle_and_trickling_callers(world, start, each_second, closed_at, reply):
    caller = world.call(start)
    world.wait(80, lambda: each_second and caller.send(each_second))
    assert (caller.closed_at, caller.got[9:12]) == (closed_at, reply)


def test_a_slow_upload_with_pauses(world):
    caller = world.call(POST)
    for _ in range(40):
        world.wait(25)
        caller.send(b"a" * 15_000)
    assert caller.got.startswith(b"HTTP/1.1 200") and caller.closed_at is None


def test_a_caller_may_wait_long_for_its_reply(world):
    caller = world.call(GET)
    world.wait(70)
    caller.send(LONG_WORK[:9])
    world.wait(20)
    caller.send(LONG_WORK[9:])
    world.wait(1000)
    world.work.set()
    world.wait(70)
    assert caller.got.count(b"200 OK") == 2 and caller.closed_at is None


def test_a_reply_must_be_read(world):
    slow, deaf = world.call(GET, reads=False), world.call(GET, reads=False)
    world.wait(100, lambda: setattr(slow, "unread", slow.unread - 1))
    assert (slow.closed_at, deaf.closed_at) == (None, 31)


def test_only_accepted_work_delays_the_stop(world):
    idle = [world.call(), world.call(GET[:9]), world.call(GET), world.call(GET, reads=False)]
    sending, served = world.call(POST), world.call(LONG_WORK)
    for each in list(world.state.connections):
        each.shutdown()
    world.wait(50, lambda: sending.send(b"a" * 5000))
    assert [each.closed_at for each in [*idle, sending]] == [0, 0, 0, 3, 3]
    world.work.set()
    world.wait(1)
    assert b" 503 " in sending.got and b" 200 " in served.got


def test_a_new_caller_replaces_the_one_that_is_furthest_behind(world, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 4)
    served, sending, idle = world.call(LONG_WORK), world.call(POST), []
    for _ in range(10):
        world.wait(1, lambda: sending.send(b"a" * 1000))
        idle.append(world.call())
        assert len(world.state.connections) <= 4
    assert [x for x in [served, sending, *idle] if not x.is_closing()] == [
        served,
        sending,
        *idle[8:],
    ]
