"""Signs of life from work that can't count its own progress."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mtrain.events import Advanced, ProgressListener


@contextmanager
def ticking(stage: str, tell: ProgressListener) -> Iterator[None]:
    """Tell the seconds that have passed, from another thread, until the block ends."""
    is_over = threading.Event()

    def tick() -> None:
        for seconds in itertools.count(1):
            if is_over.wait(1):
                return
            tell(Advanced(stage, seconds, None, "s"))

    thread = threading.Thread(target=tick, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
