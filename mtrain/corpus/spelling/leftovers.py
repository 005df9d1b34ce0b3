"""Finds what the making of a file has left in its text: row numbers, escapes and control codes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from mtrain.corpus.spelling.files import FileText, Line
from mtrain.corpus.spelling.findings import Finding, named, some

MIN_LINES = 3
NUMBERED_SHARE = 0.1  # of the lines, if only this side has the number
BOTH_NUMBERED_SHARE = 0.6  # laws and manuals number many of their paragraphs
RISING_SHARE = 0.7
LEFTOVERS_SHARE = 0.005

_ROW_NUMBER = re.compile(  # also a verse, such as MAT 1:5
    r"[(\[]?(?:(?:\w{2,4} )?\d{1,3}[:.])?(\d{1,7})(?: ?([-–—.:)\]|]+) ?| )(?=[^\d\s])"
)
_NUMBER = re.compile(r"\d{1,7}")
# Excel's escape of a control character; such a character; what a decoder puts for bad bytes.
_LEFTOVER = re.compile(r"_x00[0189][0-9A-Fa-f]_|[\x01-\x08\x0e-\x1b\x7f-\x9f\ufffd]")


def row_numbers(file: FileText) -> Iterator[Finding]:
    starts = [(line, found) for line in file.sample if (found := _ROW_NUMBER.match(line.text))]
    # A number that belongs to the sentence is on the other side too, and has no mark after it.
    alone = [
        (line, found)
        for line, found in starts
        if line.opposite and int(found[1]) not in map(int, _NUMBER.findall(line.opposite))
    ]
    marked = [(line, found) for line, found in starts if found[2]]
    for lines, share, harm in [
        (alone, NUMBERED_SHARE, "that the other side lacks. The model can't learn them"),
        (marked, BOTH_NUMBERED_SHARE, "in front of the text. The model will expect them"),
    ]:
        if len(lines) >= max(MIN_LINES, share * len(file.sample)) and _count_rows(lines):
            line, found = lines[0]
            text = (
                f"{len(lines) / len(file.sample):.0%} of the lines of {file} start with row "
                f'numbers {harm}. See "{found[0].strip()}" in {line.place}. Remove them from the '
                "file."
            )
            yield Finding(text, [file], True)
            return


def leftovers(file: FileText) -> Iterator[Finding]:
    """Escapes are counted in the sample, and single characters in the whole file."""
    lines = [(line, found) for line in file.sample if (found := _LEFTOVER.findall(line.text))]
    places = {each: line.place for line, found in reversed(lines) for each in found}
    places |= {x: file.characters.place(x) for x in file.characters.counts if _LEFTOVER.match(x)}
    if not places:
        return
    counts = Counter(each for _, found in lines for each in found)
    order = sorted(places, key=lambda each: (-counts[each], each))
    listed = some(named(each) if len(each) == 1 else each for each in order)
    text = f"{file} has leftovers of another program: {listed}. See {places[order[0]]}."
    if "\ufffd" in places:
        text += " U+FFFD stands for a character that is lost, so export the original text again."
    is_harmful = len(lines) >= max(1, LEFTOVERS_SHARE * len(file.sample))
    table = {each: _meant(each) for each in order if is_harmful and each != "\ufffd"}
    yield Finding(text, [file], is_harmful, table)


def _count_rows(lines: list[tuple[Line, re.Match[str]]]) -> bool:
    """Whether the numbers mostly rise or, in a shuffled file, differ and are set off by a mark."""
    numbers = [int(found[1]) for _, found in lines]
    rising = sum(one < following for one, following in pairwise(numbers))
    marked = sum(bool(found[2]) for _, found in lines)
    is_set_off = marked >= RISING_SHARE * len(lines) and len(set(numbers)) >= MIN_LINES
    return is_set_off or rising >= RISING_SHARE * (len(lines) - 1)


def _meant(leftover: str) -> str:
    """Codes from 0x80 to 0x9F were meant as the quotes and dashes of Windows-1252."""
    code = ord(leftover) if len(leftover) == 1 else int(leftover[2:-1], 16)
    meant = bytes([code]).decode("cp1252", "ignore")
    return " " if meant.isspace() else meant if meant.isprintable() else ""
