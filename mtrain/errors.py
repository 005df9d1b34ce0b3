"""The failures that mtrain explains to its user, each with its exit code."""

import re
import signal

TO_RESUME = "The same command, without --overwrite, resumes."


class MtrainError(Exception):
    """A failure whose message says what is wrong and what to do."""

    exit_code = 3


class InputError(MtrainError):
    """Bad usage, config or input."""

    exit_code = 2


class RunError(MtrainError):
    """The input was good, but the work failed: for example, training diverged."""


class Stopped(KeyboardInterrupt):
    """A signal asked mtrain to stop."""

    def __init__(self, cause: int, more: str = "") -> None:
        super().__init__(f"Stopped by {signal.Signals(cause).name}. {more}".strip())
        self.exit_code = 128 + cause


def is_out_of_memory(failure: BaseException) -> bool:
    """torch and CTranslate2 say so only in words, which differ by the device and the system."""
    signs = "out of memory|not enough memory|can't allocate memory|bad.alloc|alloc_failed"
    return isinstance(failure, MemoryError) or bool(re.search(signs, str(failure), re.IGNORECASE))
