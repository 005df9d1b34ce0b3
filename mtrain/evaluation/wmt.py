"""Reads the SGML and XML in which WMT, IWSLT and NIST publish their test sets.

Up to 2020 a file holds one `<srcset>`, `<refset>` or `<tstset>`. Since then each `<doc>` holds a
`<src>`, and any number of `<ref>` and `<hyp>`. The SGML has bare `&` and `<` in its text and no
quotes around some attributes, so an XML parser can't read it. We look for the few known tags.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mtrain.errors import InputError
from mtrain.languages import Fit, fit
from mtrain.text.tokenizer import tidy_spaces

_SETS = {"srcset": "src", "refset": "ref", "tstset": "hyp"}
_PARTS = _SETS | {part: part for part in ("src", "ref", "hyp", "supplemental")}
_OUTERMOST = {"dataset", "mteval", *_SETS}

_FIRST_TAG = re.compile(r"(?:\s|<!--.*?-->|<[?!][^>]*>)*+<(\w+)", re.DOTALL)
_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(/?\w++)([^<>]*)>", re.DOTALL)
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*=\s*("[^"]*"|'[^']*'|[^\s"']+)""")
_SEGMENT_TAG = re.compile(r"<(/?)seg\b[^<>]*>", re.IGNORECASE)
_ESCAPED = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|&#?\w{1,10};", re.DOTALL)


class SegmentId(NamedTuple):
    document: str
    number: str
    repeat: int  # how often the same author has used these two before

    def __str__(self) -> str:
        return f"segment {self.number} of the document {self.document!r}"


class _WmtSegment(NamedTuple):
    id: SegmentId
    part: str  # src, ref or hyp
    language: str | None
    text: str


class WmtFile:
    def __init__(self, text: str, name: str) -> None:
        self.format = "XML" if _first_tag(text) in ("dataset", "mteval") else "SGML"
        self._name = name
        self._segments = list(self._parse(text))
        self.parts = {segment.part for segment in self._segments}

    def texts(self, part: str, language: str | None) -> dict[SegmentId, list[str]]:
        """Each segment's texts in one part. A file's only part may serve as any other."""
        chosen = [x for x in self._segments if x.part == part or len(self.parts) == 1]
        if not chosen:
            raise InputError(f"{self._name} is WMT's {self.format}, and has no <{part}> segment.")
        texts: dict[SegmentId, list[str]] = {segment.id: [] for segment in self._segments}
        for segment in chosen:
            if not (language and segment.language) or fit(segment.language, language) < Fit.NONE:
                texts[segment.id].append(segment.text)
        if not any(texts.values()):
            raise InputError(
                f"{self._name} is WMT's {self.format}, and its <{chosen[0].part}> is in "
                f"{chosen[0].language}, not {language}.",
                "Check the file and the languages.",
            )
        return texts

    def _parse(self, text: str) -> Iterator[_WmtSegment]:
        part, tag, end = "", "", 0
        of_part: dict[str, str] = {}
        of_document: dict[str, str] = {}
        seen: Counter[tuple[str | None, ...]] = Counter()
        while found := _TAG.search(text, end):
            tag, end = (found[1] or tag).lower(), found.end()
            if not found[1]:  # a comment
                continue
            attributes = {
                x.lower(): value.strip("\"'") for x, value in _ATTRIBUTE.findall(found[2])
            }
            if tag in _PARTS:
                part, of_part = _PARTS[tag], attributes
            elif tag == "doc":
                of_document = attributes
            elif tag == "seg":
                content, end = self._content(text, found)
                # As in sacreBLEU, the documents of WMT's test suites are not scored.
                if part == "supplemental" or (part == "ref" and "testsuite" in of_document):
                    continue
                place = (
                    of_document.get("docid", of_document.get("id", "")),
                    attributes.get("id", ""),
                )
                author = (part, of_document.get("sysid"), *of_part.values())
                yield _WmtSegment(
                    SegmentId(*place, seen[place + author]), part, of_part.get("lang"), content
                )
                seen[place + author] += 1
        if _first_tag(text) in _OUTERMOST and tag not in {f"/{each}" for each in _OUTERMOST}:
            raise self._error(text, len(text), f"the file ends before </{_first_tag(text)}>")

    def _content(self, text: str, start: re.Match[str]) -> tuple[str, int]:
        """A segment's text, and where its last tag ends."""
        if start[0].endswith("/>"):
            return "", start.end()
        end = _SEGMENT_TAG.search(text, start.end())
        if not end or not end[1]:
            raise self._error(text, start.start(), "this <seg> has no </seg>")
        content = text[start.end() : end.start()]
        plain = _ESCAPED.sub(lambda x: html.unescape(x[0]) if x[1] is None else x[1], content)
        return tidy_spaces(plain), end.end()

    def _error(self, text: str, position: int, problem: str) -> InputError:
        line = text.count("\n", 0, position) + 1
        return InputError(
            f"{self._name}, line {line}: not valid {self.format} ({problem}).",
            "Fix it, or download it again.",
        )


def is_wmt(text: str) -> bool:
    return _first_tag(text) in {*_OUTERMOST, "doc", "seg"} and bool(_SEGMENT_TAG.search(text))


def _first_tag(text: str) -> str | None:
    """The name of the element with which a text starts, after any declarations and comments."""
    found = _FIRST_TAG.match(text)
    return found[1].lower() if found else None
