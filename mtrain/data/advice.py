"""Telling a user what was found in a corpus, and which setting would settle how to read it."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from mtrain.errors import InputError

MAX_LISTED = 20


class SettingNeeded(InputError):
    """A corpus can't be read until the config says more. The message ends with what to say."""

    def __init__(self, advice: str, **settings: Any) -> None:
        self.advice, self.settings = advice, settings
        super().__init__(f"{advice} `{as_yaml(settings)[1:-1]}`.")

    def for_bare_path(self, path: Path) -> str:
        """The message for a corpus that has yet to be written as a mapping."""
        return f"{self.advice} `{as_yaml({'path': str(path)} | self.settings)}`."


def as_yaml(settings: dict[str, Any]) -> str:
    """One line that can be pasted into a config."""
    return yaml.safe_dump(
        settings, default_flow_style=True, sort_keys=False, allow_unicode=True, width=sys.maxsize
    ).strip()


def listed(texts: Iterable[str]) -> str:
    """Names or cells from a file, kept short and free of anything that a terminal would obey."""
    shown = [text if len(text) <= 40 else f"{text[:37]}..." for text in texts]
    shown = [text if text.isprintable() and text.strip() else repr(text) for text in shown]
    return ", ".join(shown[:MAX_LISTED] + ["..."] * (len(shown) > MAX_LISTED)) or "none"
