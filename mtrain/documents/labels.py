"""The label of a button or a menu: "&Open..." is translated as "Open", and gets its signs back."""

import re
from collections.abc import Callable
from typing import NamedTuple, Self

import regex

from mtrain.copying.placeholders import IN_PROSE
from mtrain.documents.accelerators import Accelerators, with_accelerator, without_invented
from mtrain.languages import base_language

MAX_LABEL = 80  # characters; a longer text has no accelerator

_CLOSING = re.compile(r"(?<=[^\s.:…])\s?(?:\.\.\.|…|:)$")
# &Open, E&xit, _Open and Save _as, but not "_stressed words_" or "a b&w photo"
_CLEAR_MARK = regex.compile(
    r"(?<![\w&])(?:&\p{L}|_\p{Lu}|\p{Lu}\p{Ll}*+[&_]\p{Ll})|^\p{Lu}[^_]*+(?<= )_[^_]++$"
)
_COLONS = {"zh": "：", "ja": "：", "fr": "\xa0:"}


class Label(NamedTuple):
    plain: str  # without the accelerator's mark and the closing sign
    markup: re.Pattern[str]
    accelerator: str = ""  # the mark and its letter
    closing: str = ""
    keeps_marks: bool = False  # it has some, but they are not one accelerator

    @classmethod
    def of(cls, source: str, markup: re.Pattern[str], accelerators: Accelerators) -> Self:
        closing = found[0] if (found := _CLOSING.search(source)) else ""
        text = source.removesuffix(closing)
        marks = accelerators.places(text, markup) if len(text) <= MAX_LABEL else []
        if len(marks) != 1 or text.endswith("."):
            return cls(text, markup, "", closing, bool(marks))
        plain, accelerator = text[: marks[0]] + text[marks[0] + 1 :], text[marks[0] :][:2]
        return cls(plain, markup, accelerator, closing)

    def as_approved(self, has_approved: Callable[[str], object]) -> Self:
        """The closing sign stays in the text if a memory has it so."""
        if self.accelerator and self.closing and has_approved(self.plain + self.closing):
            return self._replace(plain=self.plain + self.closing, closing="")
        return self

    def bare(self, translation: str) -> str:
        """A translation without an accelerator, and without a closing sign if one was taken off."""
        if not self.keeps_marks:
            translation = without_invented(translation, self.markup, self.plain)
        return translation.rstrip(" \xa0.:…。：") if self.closing else translation

    def restore(self, translation: str, language: str) -> str:
        """The translation of the whole label, from that of its `plain` text."""
        text, closing = self.bare(translation), self.closing
        if self.accelerator:
            mark, key = self.accelerator[0], self.accelerator[1]
            if mark not in self.plain:  # a label shows && as &
                text = re.sub(f"{mark}+", mark * 2, text)
            end = found[0] if (found := _CLOSING.search(text)) else ""
            text = with_accelerator(text.removesuffix(end), mark, key, self.markup) + end
        return text + (_COLONS.get(base_language(language), ":") if ":" in closing else closing)


def label_of_line(line: str) -> Label | None:
    """A line may be prose, so it counts as a label only if it has a clear accelerator."""
    if not (("&" in line or "_" in line) and _CLEAR_MARK.search(line)):
        return None
    label = Label.of(line.strip(), IN_PROSE, Accelerators())
    return label if label.accelerator else None
