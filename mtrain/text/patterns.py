"""Large regular expressions, which most commands never need."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def __getattr__(self, name: str) -> Any:
        """Python calls this only for a name that the object has not stored yet."""
        if name.startswith("__"):  # pickle and copy ask for these
            raise AttributeError(name)
        vars(self)[name] = found = getattr(re.compile(self.pattern), name)
        return found


def compile_lazily(pattern: str) -> re.Pattern[str]:
    """It is compiled at its first use. With classes of many letters, that takes 10 ms."""
    return cast(re.Pattern[str], _LazyPattern(pattern))
