"""Translated files and their reports, which wait in a temporary folder for their callers."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from mtrain.reports.pages import POLICY

KEPT_MINUTES = 30
MAX_FILES, MAX_BYTES = 1000, 250_000_000  # past these, the oldest go earlier
# A report quotes a caller's text. It may have its styles, but no script, no request and no origin.
REPORT_POLICY = f"{POLICY}; frame-ancestors 'none'; sandbox"


class Stored(NamedTuple):
    name: str  # for the caller; it never becomes a path here
    is_report: bool
    size: int
    timer: asyncio.TimerHandle


class Downloads:
    def __init__(self, folder: Path) -> None:
        self._folder, self._stored = folder, dict[str, Stored]()

    def add(self, name: str, content: bytes, is_report: bool = False) -> str:
        """Return the last part of its address. `name` has the ending of a known format."""
        token = secrets.token_urlsafe(24) + PurePath(name).suffix
        (self._folder / token).write_bytes(content)
        timer = asyncio.get_running_loop().call_later(60 * KEPT_MINUTES, self._delete, token)
        self._stored[token] = Stored(name, is_report, len(content), timer)
        while len(self._stored) > MAX_FILES or self._size() > max(MAX_BYTES, len(content)):
            self._delete(next(iter(self._stored)))
        return token

    def file(self, token: str) -> FileResponse:
        """An attachment, so that a translated page never runs as a part of this site."""
        path, name = self._folder / token, self._find(token, is_report=False).name
        return FileResponse(path, filename=name, media_type="application/octet-stream")

    def report(self, token: str) -> FileResponse:
        """Only what mtrain has written itself is shown as a page."""
        path, name = self._folder / token, self._find(token, is_report=True).name
        policy = {"Content-Security-Policy": REPORT_POLICY}
        return FileResponse(path, headers=policy, filename=name, content_disposition_type="inline")

    def _find(self, token: str, is_report: bool) -> Stored:
        if (found := self._stored.get(token)) and found.is_report == is_report:
            return found
        raise HTTPException(
            404,
            f"This file is gone: a translation is kept for {KEPT_MINUTES} minutes, and not past a "
            "restart. Translate it again.",
        )

    def _size(self) -> int:
        return sum(each.size for each in self._stored.values())

    def _delete(self, token: str) -> None:
        self._stored.pop(token).timer.cancel()
        with suppress(OSError):  # Windows can't while it is being sent
            (self._folder / token).unlink()
