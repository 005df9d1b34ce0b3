"""The header of a gettext catalogue: its fields, its languages and its rule for plurals."""

import gettext
import re
from collections.abc import Iterable

from mtrain.languages import Fit, fit


class PoHeader:
    """The msgstr of the first entry, which has lines such as `Language: de`."""

    def __init__(self, text: str) -> None:
        self._lines = [line for line in text.split("\n") if line]

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self._lines)

    def get(self, field: str) -> str:
        """Its value, or nothing."""
        place = self._place_of(field)
        return self._lines[place].partition(":")[2].strip() if place < len(self._lines) else ""

    def set(self, field: str, value: str) -> None:
        place = self._place_of(field)
        self._lines[place : place + 1] = [f"{field}: {value}"]

    @property
    def language(self) -> str | None:
        """That of the translations. A template may say LANGUAGE."""
        return None if (declared := self.get("Language")) in ("", "LANGUAGE") else declared

    @property
    def source_language(self) -> str | None:
        """By convention a msgid is English, unless the translations are."""
        if (declared := self.get("X-Source-Language")) not in ("", "C"):
            return declared
        return None if self.language and fit(self.language, "en") < Fit.NONE else "en"

    @property
    def plural_count(self) -> int | None:
        found = re.search(r"\bnplurals\s*=\s*(\d{1,2})\b", self.get("Plural-Forms"))
        return int(found[1]) if found else None

    def plural_forms_of(self, numbers: Iterable[int]) -> list[int] | None:
        """The form that each number takes. None without a valid rule, as in a template."""
        if not (found := re.search(r"\bplural\s*=([^;]+)", self.get("Plural-Forms"))):
            return None
        try:
            return list(map(gettext.c2py(found[1].strip()), numbers))
        except (ValueError, ArithmeticError):
            return None

    def _place_of(self, field: str) -> int:
        """Of a repeated field, the first that has a value. A missing one belongs at the end."""
        fields = [line.partition(":") for line in self._lines]
        places = [at for at, each in enumerate(fields) if each[0].strip().lower() == field.lower()]
        return min(places, key=lambda at: not fields[at][2].strip(), default=len(fields))
