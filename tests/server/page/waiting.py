import time

PATIENCE_SECONDS = 60


def eventually(find):
    """The first result that is true."""
    end = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < end, "it did not happen"
        time.sleep(0.03)
    return found
