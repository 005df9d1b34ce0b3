"""Word's fields. Some show ordinary text, as a link does, and others what Word has computed."""

import re
from itertools import count

from mtrain.documents.xml import Element

# A reference with one of these switches shows the number of a paragraph.
_SHOWS_TEXT = re.compile(
    r"\s*(?:HYPERLINK|TOC|FORMTEXT|TITLE|SUBJECT|(?:STYLE)?REF(?!.*\\[nrsw]))", re.IGNORECASE
)
_MARK = re.compile(rb"""fldCharType\s*=\s*["'](begin|end)["']""")
_LONGEST_INSTRUCTION = 100  # characters that are looked at


def shows_text(instruction: str) -> bool:
    return bool(_SHOWS_TEXT.match(instruction))


class Fields:
    """Follows the fields of a part, to know where Word computes the text."""

    def __init__(self, xml: bytes) -> None:
        self._numbers, self._endless = count(), _endless_fields(xml)
        self._open: list[str] = []  # the start of each one's instruction
        self.computed = 0  # how many of these Word computes
        self._outermost = 0  # how many have begun outside any other

    def follow(self, element: Element, kind: str) -> str:
        """A name for the field that the element is a part of, if there is one."""
        was_inside = bool(self._open)
        if kind == "begin":
            self._outermost += not was_inside
            if next(self._numbers) not in self._endless:  # or it would hide all the text after it
                self._enter("")
        elif kind == "end" and self._open:
            self._leave()
        elif element.tag == "instrText" and self._open:
            self._enter(self._leave() + element.text)
        return f"field {self._outermost}" if was_inside or self._open else ""

    def _enter(self, instruction: str) -> None:
        self._open.append(instruction.lstrip()[:_LONGEST_INSTRUCTION])
        self.computed += not shows_text(self._open[-1])

    def _leave(self) -> str:
        self.computed -= not shows_text(self._open[-1])
        return self._open.pop()


def _endless_fields(xml: bytes) -> set[int]:
    """The numbers of the fields that begin and never end."""
    numbers, begun = count(), list[int]()
    for mark in _MARK.finditer(xml):
        if mark[1] == b"begin":
            begun.append(next(numbers))
        else:
            del begun[-1:]
    return set(begun)
