"""The failures that mtrain explains to its user, each with its exit code."""

import re
import signal
from collections.abc import Sequence
from typing import Self

MAX_LISTED = 10  # names in a message
TO_RESUME = "The same command, without --overwrite, resumes."


class MtrainError(Exception):
    """A failure whose message says what is wrong and what to do."""

    exit_code = 3


class InputError(MtrainError):
    """Bad usage, config or input. Its message is "place: problem remedy".

    The place is what the user wrote, such as `data.train` or `--memory`. A caller often knows it
    better than the code that finds the problem, and may know a better remedy too.
    """

    exit_code = 2

    def __init__(self, problem: str, remedy: str = "", place: str = "") -> None:
        super().__init__(problem)
        self.problem, self.remedy, self.place = problem, remedy, place

    def at(self, place: str) -> Self:
        self.place = place
        return self

    def __reduce__(self) -> tuple[object, ...]:
        """Another process gets a plain one, since a subclass may take other arguments."""
        return InputError, (self.problem, self.remedy, self.place)

    def __str__(self) -> str:
        message = f"{self.problem} {self.remedy}" if self.remedy else self.problem
        return f"{self.place}: {message}" if self.place else message


class RunError(MtrainError):
    """The input was good, but the work failed: for example, training diverged."""


class Stopped(KeyboardInterrupt):
    """A signal asked mtrain to stop."""

    def __init__(self, cause: int, more: str = "") -> None:
        super().__init__(f"Stopped by {signal.Signals(cause).name}. {more}".strip())
        self.exit_code = 128 + cause


def missing_extra(problem: str, extra: str) -> InputError:
    """For a library that only an optional part of mtrain needs."""
    return InputError(problem, f'Install it with `pip install ".[{extra}]"` in a clone of mtrain.')


def some_of(items: Sequence[object], most: int = MAX_LISTED, separator: str = ", ") -> str:
    """A list for a message, which is short however many items there are: "a, b and 5 more"."""
    more = f"{separator.lstrip(',')}and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(map(str, items[:most])) + more


def shortened(text: str, most: int) -> str:
    """A text for a message, cut after so many characters."""
    return text if len(text) <= most else f"{text[:most]}…"


def is_out_of_memory(failure: BaseException) -> bool:
    """torch and CTranslate2 say so only in words, which differ by the device and the system."""
    signs = "out of memory|not enough memory|can't allocate memory|bad.alloc|alloc_failed"
    return isinstance(failure, MemoryError) or bool(re.search(signs, str(failure), re.IGNORECASE))
