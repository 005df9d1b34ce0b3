"""Translated files, which wait in a temporary folder until their callers fetch them."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

KEPT_MINUTES = 30
MAX_FILES, MAX_BYTES = 1000, 250_000_000  # past these, the oldest go earlier


class Stored(NamedTuple):
    name: str  # for the caller; it never becomes a path here
    size: int
    timer: asyncio.TimerHandle


class Downloads:
    def __init__(self, folder: Path) -> None:
        self._folder, self._stored = folder, dict[str, Stored]()

    def add(self, name: str, content: bytes) -> str:
        """Return the last part of its address. `name` has the ending of a known format."""
        token = secrets.token_urlsafe(24) + PurePath(name).suffix
        (self._folder / token).write_bytes(content)
        timer = asyncio.get_running_loop().call_later(60 * KEPT_MINUTES, self._delete, token)
        self._stored[token] = Stored(name, len(content), timer)
        while len(self._stored) > MAX_FILES or self._size() > max(MAX_BYTES, len(content)):
            self._delete(next(iter(self._stored)))
        return token

    def reply(self, token: str) -> FileResponse:
        """An attachment, so that a translated page never runs as a part of this site."""
        if token not in self._stored:
            raise HTTPException(404, f"No such file. One is kept for {KEPT_MINUTES} minutes.")
        path, name = self._folder / token, self._stored[token].name
        return FileResponse(path, filename=name, media_type="application/octet-stream")

    def _size(self) -> int:
        return sum(each.size for each in self._stored.values())

    def _delete(self, token: str) -> None:
        self._stored.pop(token).timer.cancel()
        with suppress(OSError):  # Windows can't while it is being sent
            (self._folder / token).unlink()
