"""A long stage's progress on standard error: a bar on a terminal, and plain lines elsewhere."""

import sys
import time
from typing import Self

from mtrain.events import Advanced
from mtrain.reports.terminal import ProgressBar, say

QUIET_SECONDS = 2  # work that is over sooner shows nothing
SECONDS_BETWEEN_LINES = 10


class StageDisplay:
    def __init__(self) -> None:
        self._bar = ProgressBar()
        self._due = time.monotonic() + QUIET_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.close()

    def show(self, event: Advanced) -> None:
        if time.monotonic() < self._due:
            return
        of_total = f" of {event.total:,}" if event.total else ""
        text = f"{event.stage}: {event.done:,}{of_total} {event.unit}"
        if sys.stderr.isatty():
            self._bar.show(text, event.done / event.total if event.total else None)
        else:
            say(text)
            self._due = time.monotonic() + SECONDS_BETWEEN_LINES
