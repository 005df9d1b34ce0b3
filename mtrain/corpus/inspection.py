"""Warnings about a corpus that can be read, but would teach a model the wrong thing.

Every real corpus has a few odd lines. So a sign must be in a share of the lines, which is measured
on a random sample. Nothing is changed or dropped here.
"""

import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mtrain.formats.rows import Row, listed
from mtrain.text.mojibake import find_mojibake
from mtrain.text.words import script_of

SAMPLED_ROWS = 2000
CHARACTERS_CHECKED = 500  # at each end of a text
MIN_LINES = 2  # one line proves nothing
MOJIBAKE_SHARE = 0.01
SECOND_SCRIPT_SHARE = 0.05

_ESCAPE = r"&(?:[A-Za-z]{2,8}|#\d+|#x\w+);|\\u[0-9A-Fa-f]{4}|\\x[89A-Fa-f][0-9A-Fa-f]"
# What other tools do to text, how it shows, and the share of the lines above which it is no chance.
_PROCESSING = {
    "escaped": (re.compile(rf"^(?!.*</?\w).*?({_ESCAPE})"), 0.01),  # beside a tag, it is right
    "tokenised": (re.compile(r"\b(\w++ (?:@[-.,]@ \w+|[,，] \w+|[.。]$))"), 0.2),
    "cut into subwords": (re.compile(r"(\b\w++(?:@@ | ?￭ ?)\w+|▁\w+)"), 0.02),
}
_WORD = re.compile(r"[^\W\d_]+")


class _Line(NamedTuple):
    """One side of a row."""

    text: str
    other_side: str
    language: str
    row: Row

    @property
    def place(self) -> str:
        return f"{self.row.file}, line {self.row.line}"


class Sample:
    """A random sample of any number of rows, in their order. Long texts are shortened."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._chance, self._draw = 1.0, random.Random(0).random

    def add(self, rows: Iterable[Row]) -> None:
        self.rows += (_shortened(row) for row in rows if self._draw() < self._chance)
        while len(self.rows) > SAMPLED_ROWS:
            self.rows = [row for row in self.rows if self._draw() < 0.8]
            self._chance *= 0.8


class Inspection:
    """Takes the rows of one corpus in chunks, and then gives its warnings."""

    def __init__(self, languages: tuple[str, str]) -> None:
        self._languages = languages
        self._sample = Sample()

    def add(self, rows: Sequence[Row]) -> None:
        self._sample.add(row for row in rows if row.is_usable)

    def warnings(self) -> Iterator[str]:
        source, target = self._languages
        sides = (
            [_Line(row.source, row.target, source, row) for row in self._sample.rows],
            [_Line(row.target, row.source, target, row) for row in self._sample.rows],
        )
        yield from _processed(sides)
        for lines in sides:
            # Text that is encoded twice may seem to be in another script too.
            yield from [*_encoded_twice(lines)] or _mixed_scripts(lines)


def is_encoded_twice(texts: Sequence[str], language: str) -> bool:
    found = sum(bool(find_mojibake(text, language)) for text in texts)
    return _is_common(found, len(texts), MOJIBAKE_SHARE)


def _shortened(row: Row) -> Row:
    source, target = (
        f"{text[:CHARACTERS_CHECKED]} {text[-CHARACTERS_CHECKED:]}"
        if len(text) > 2 * CHARACTERS_CHECKED
        else text
        for text in (row.source, row.target)
    )
    return row._replace(source=source, target=target)


def _is_common(count: int, total: int, share: float) -> bool:
    return count >= max(MIN_LINES, share * total)


def _processed(sides: Sequence[list[_Line]]) -> Iterator[str]:
    examples = {}
    for name, (pattern, share) in _PROCESSING.items():
        for lines in sides:
            found = [(line, match[1]) for line in lines if (match := pattern.search(line.text))]
            if name not in examples and _is_common(len(found), len(lines), share):
                line, text = found[0]
                examples[name] = f'"{listed([text])}" in the {line.language} text of {line.place}'
    if examples:
        yield (
            f"the corpus looks {' and '.join(examples)}: see {', and '.join(examples.values())}. "
            "The model will expect and write such text. mtrain needs none of it, so use the text "
            "as people wrote it, unless you compare with a paper."
        )


def _encoded_twice(lines: list[_Line]) -> Iterator[str]:
    found = [(line, each) for line in lines if (each := find_mojibake(line.text, line.language))]
    if _is_common(len(found), len(lines), MOJIBAKE_SHARE):
        line, (wrong, right, encoding) = found[0]
        yield (
            f"about {len(found) / len(lines):.0%} of the {line.language} text is encoded twice: "
            f'{line.place} has "{listed([wrong])}" for "{listed([right])}". Its UTF-8 was read as '
            f"{encoding}. Remove a wrong `encoding` from the config, or export the original text "
            "again as UTF-8."
        )


def _mixed_scripts(lines: list[_Line]) -> Iterator[str]:
    by_script = defaultdict(list)
    for line in lines:
        if script := _script_of_line(line):
            by_script[script].append(line)
    common = [
        f"{len(its) / len(lines):.0%} {script} ({its[0].place})"
        for script, its in sorted(by_script.items(), key=lambda item: -len(item[1]))
        if _is_common(len(its), len(lines), SECOND_SCRIPT_SHARE)
    ]
    if len(common) > 1:
        yield (
            f"the {lines[0].language} text mixes scripts: its lines are about "
            f"{' and '.join(common)}. The model may switch between them at random. Convert all "
            "lines to one script, and remove those in another language."
        )


def _script_of_line(line: _Line) -> str | None:
    """The script of the words that the other side lacks. Names and code are on both sides."""
    text, other = (unicodedata.normalize("NFKC", each) for each in (line.text, line.other_side))
    copied = other.lower()
    own = [word for word in _WORD.findall(text) if word.lower() not in copied]
    letters = Counter(map(script_of, "".join(own)))
    if letters.keys() == {"LATIN"}:  # every language uses a Latin name or abbreviation at times
        return "Latin" if len(own) > 1 and any(map(str.islower, own)) else None
    script, count = max(letters.items(), key=lambda item: item[1], default=("LATIN", 0))
    return None if script == "LATIN" or count < 2 else script if script == "CJK" else script.title()
