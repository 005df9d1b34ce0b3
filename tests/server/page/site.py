"""The real server, in a thread, so that a test can slow it, freeze it, stop it and restart it."""

import asyncio
import threading
from pathlib import Path

import uvicorn

from mtrain.server.app import make_app
from mtrain.server.guard import AccessPolicy
from mtrain.server.running import find_address, listen


class Site:
    def __init__(self, directions, worker, folder: Path):
        self._directions, self._worker, self._folder = directions, worker, folder
        self._server, self._port, self._held = None, 0, ()

    @property
    def address(self):
        return f"http://127.0.0.1:{self._port}/"

    def restart(self, key="", directions=None):
        """A new run on the same port. It has none of the last one's files."""
        directions = directions or self._directions
        self._app = make_app(directions, self._worker, AccessPolicy(key), self._folder)
        self.release()
        if not self._server:
            listener = listen(find_address("127.0.0.1", self._port))
            config = uvicorn.Config(self, lifespan="off", ws="none", log_config=None)
            self._port, self._server = listener.getsockname()[1], uvicorn.Server(config)
            self._thread = threading.Thread(target=self._server.run, args=[[listener]])
            self._thread.start()

    def stop(self):
        self.release()
        if self._server:
            self._server.should_exit = True
            self._thread.join()
        self._server = None

    def hold(self, *paths):
        """Requests for these paths get no answer until they are released."""
        self._held = paths

    def freeze(self):
        self.hold("*")

    def release(self):
        self._held = ()

    async def __call__(self, scope, receive, send):
        while "*" in self._held or scope["path"] in self._held:
            await asyncio.sleep(0.01)
        await self._app(scope, receive, send)
