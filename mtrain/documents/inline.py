"""Translating a sentence whole, although it has markup inside.

A format cuts its content into texts and codes. The codes become short tags, which move only as
copying/nesting.py allows, so what was well nested stays so:

    InlineText("A "), Code(OPEN, "**"), InlineText("red"), Code(CLOSE, "**"), InlineText(" bike")
    "A <g1>red</g1> bike"
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from io import StringIO
from itertools import chain, count, groupby, islice
from typing import NamedTuple

from mtrain.copying.nesting import Bracket, changed_placeholders, pair_up
from mtrain.documents.icu import has_branches

MAX_PIECES = 10_000  # that are translated together; no sentence has so many

_TAG = re.compile(r"(</?g\d{1,9}>|<x\d{1,9}/>|\{[#%]\d{1,9}\})")
_INNER_SPACE = re.compile(r" ?(<g\d+>) | (</g\d+>) ?")  # a space that belongs outside a pair
_REST_OF_WORD = re.compile(r"[^\W\d_]{0,40}")
# Each code in a long blank would read all of it. Line breaks that move could make an empty line.
_SPACE = re.compile(r"[^\S\r\n]{0,1000}+(?![\r\n])")


class CodeKind(Enum):
    OPEN = auto()  # the start of bold text or of a link
    CLOSE = auto()
    MARK = auto()  # no part of the sentence, such as a bookmark
    VALUE = auto()  # a part of the sentence that is not translated, such as a piece of code
    BREAK = auto()  # no sentence goes on across it


class InlineText(NamedTuple):
    text: str
    raw: str | None = None  # as the file spells it; None for a translation
    line: int = 1


class Code(NamedTuple):
    kind: CodeKind
    raw: str
    is_fixed: bool = False  # it may stand inside a word, as a subscript does
    style: str | None = None  # for the format's own use
    shown: str = ""  # of a value: what a reader sees of it
    name: str = ""  # the same for the two ends of a pair, and for marks that belong together
    keeps_order: bool = False  # of a value, such as %s: it may not pass another one like it


_STEPS = {CodeKind.OPEN: 1, CodeKind.CLOSE: -1}

Piece = InlineText | Code
Placed = list[tuple[int, Code]]  # each with its place in the plain text
Reach = tuple[int, int]  # the first and the last place of codes that belong together
Translate = Callable[[str, int], str]  # of a text and its line


class Span(NamedTuple):
    """A text, or the tag that stands for some neighbouring codes."""

    text: str
    codes: Sequence[Code] = ()


class _Group(NamedTuple):
    """Neighbouring codes that get one tag, so that no text can come between them."""

    place: int
    codes: list[Code]
    reaches: frozenset[Reach]  # of those that belong to a code at another place

    @property
    def is_value(self) -> bool:
        return not self.reaches and any(code.kind is CodeKind.VALUE for code in self.codes)


class TaggedText(str):
    """What `translate` gets: a text that also knows what it was made from."""

    spans: list[Span]
    pieces: list[Piece]
    start: int  # of the first span, in the plain text of the pieces


def translate_inline(pieces: Iterable[Piece], translate: Translate) -> list[Piece]:
    """Where a translation equals its source, the pieces are returned as they are."""
    return list(translate_lazily(pieces, translate))


def translate_lazily(pieces: Iterable[Piece], translate: Translate) -> Iterator[Piece]:
    """The same, for more pieces than fit into memory."""
    for _, run in groupby(pieces, lambda x: isinstance(x, Code) and x.kind is CodeKind.BREAK):
        while some := list(islice(run, MAX_PIECES)):
            yield from _translate_run(some, translate)


def spell(pieces: Iterable[Piece], escape: Callable[[str], str]) -> str:
    spelt = StringIO(newline="")  # `join` would first make a list of all pieces
    for each in pieces:
        spelt.write(
            escape(each.text)
            if isinstance(each, InlineText) and each.raw is None
            else each.raw or ""
        )
    return spelt.getvalue()


def _translate_run(pieces: list[Piece], translate: Translate) -> list[Piece]:
    first = next((x for x in pieces if isinstance(x, InlineText) and x.text.strip()), None)
    if first is None:
        return pieces
    before, spans, after = _without_outer_tags(list(_tagged(*_at_word_edges(pieces))))
    source = TaggedText("".join(span.text for span in spans))
    source.spans, source.pieces = spans, pieces
    source.start = sum(len(span.text) for span in before if not span.codes)
    if (translation := translate(source, first.line)) == source:
        return pieces
    translated: list[Piece] = []
    for span in [*before, *_restored(translation, source), *after]:
        translated += span.codes or ([InlineText(span.text)] if span.text else [])
    return translated


def _at_word_edges(pieces: list[Piece]) -> tuple[str, Placed]:
    """The plain text, and each code's place in it. "<b>T</b>he " becomes "<b>The</b> "."""
    text = "".join(each.text for each in pieces if isinstance(each, InlineText))
    backwards, size = text[::-1], len(text)

    def length(pattern: re.Pattern[str], place: int, step: int) -> int:
        found = pattern.match(text, place) if step > 0 else pattern.match(backwards, size - place)
        return len(found[0]) if found else 0

    def splits_a_word(place: int, code: Code) -> bool:
        may_move = code.kind is not CodeKind.VALUE and not code.is_fixed
        return may_move and 0 < place < size and text[place - 1].isalpha() and text[place].islower()

    # No code passes another. First they move to the left, and then to the right.
    placed, position, limit = [], 0, 0
    for piece in pieces:
        if isinstance(piece, InlineText):
            position += len(piece.text)
            continue
        place = position
        if piece.kind is CodeKind.CLOSE:
            place -= length(_SPACE, place, -1)
        elif piece.kind is CodeKind.OPEN and splits_a_word(place, piece):
            place -= length(_REST_OF_WORD, place, -1)
        placed.append((limit := max(limit, place), piece))
    limit = size
    for index, (place, code) in reversed(list(enumerate(placed))):
        if splits_a_word(place, code):
            place += length(_REST_OF_WORD, place, 1)
        elif code.kind is CodeKind.OPEN:
            place += length(_SPACE, place, 1)
        placed[index] = (limit := min(limit, place), code)
    return text, placed


def _tagged(text: str, placed: Placed) -> Iterator[Span]:
    """Only a whole pair gets the same number at both ends, and so only a whole pair can move."""
    taken = {int(number) for tag in _TAG.findall(text) for number in re.findall(r"\d+", tag)}
    numbers = (n for n in count(1) if n not in taken)
    opened, done = dict[frozenset[Reach], int](), 0
    for group in _joined(_smallest_groups(placed)):
        depth = sum(_STEPS.get(code.kind, 0) for code in group.codes)
        keeps_order = any(code.keeps_order for code in group.codes)
        if group.is_value:
            tag = f"{{{'%' if keeps_order else '#'}{next(numbers)}}}"
        elif keeps_order or not depth:
            tag = f"<x{next(numbers)}/>"
        elif depth > 0:
            opened[group.reaches] = next(numbers)
            tag = f"<g{opened[group.reaches]}>"
        else:
            tag = f"</g{opened.pop(group.reaches, 0) or next(numbers)}>"
        yield from (Span(text[done : group.place]), Span(tag, group.codes))
        done = group.place
    yield Span(text[done:])


def _families(codes: list[Code]) -> list[tuple[int, int]]:
    """For each code, the first and the last index of those that it belongs to, itself included."""
    found = [(index, index) for index in range(len(codes))]
    for start, end in pair_up(Bracket(x.name, _STEPS.get(x.kind, 0)) for x in codes).items():
        found[start] = found[end] = start, end
    marks = defaultdict[str, list[int]](list)
    for index, code in enumerate(codes):
        if code.kind is CodeKind.MARK:
            marks[code.name].append(index)
    for indices in marks.values():
        for index in indices:
            found[index] = indices[0], indices[-1]
    return found


def _smallest_groups(placed: Placed) -> Iterator[_Group]:
    """Codes at one place stay together if they belong together, or reach to the same place."""
    codes, reaches, keys = [code for _, code in placed], [], []
    for (place, code), (first, last) in zip(placed, _families(codes), strict=True):
        reach = placed[first][0], placed[last][0]
        if first == last and code.kind in _STEPS:  # its partner is outside the text
            reach = (place, -1) if code.kind is CodeKind.OPEN else (-1, place)
        reaches.append({reach} - {(place, place)})
        keys.append((place, reach if reaches[-1] else first))
    lasts, start, end = {key: index for index, key in enumerate(keys)}, 0, 0
    for index, key in enumerate(keys):
        if (end := max(end, lasts[key] + 1)) == index + 1:
            yield _Group(key[0], codes[start:end], frozenset(chain(*reaches[start:end])))
            start = end


def _joined(groups: Iterable[_Group]) -> Iterator[_Group]:
    """Values at one place become one. A group that is neither a value nor reaches joins any."""
    for place, neighbours in groupby(groups, lambda group: group.place):
        codes, reaches, is_value = list[Code](), frozenset[Reach](), False
        for group in neighbours:
            if (group.reaches and (reaches or is_value)) or (reaches and group.is_value):
                yield _Group(place, codes, reaches)
                codes, reaches, is_value = [], frozenset(), False
            codes += group.codes
            reaches, is_value = reaches | group.reaches, is_value or group.is_value
        yield _Group(place, codes, reaches)


def _without_outer_tags(spans: list[Span]) -> tuple[list[Span], list[Span], list[Span]]:
    """What the model need not see at the start, the rest, and what it need not see at the end."""
    tags = {span.text for span in spans if span.codes}

    def partner(span: Span) -> str:
        text = span.text
        return text.replace("</", "<") if text.startswith("</") else text.replace("<", "</")

    def is_idle(span: Span) -> bool:
        if not span.codes:
            return not span.text.strip()
        return span.text[0] == "<" and partner(span) not in tags

    before, rest, after = list[Span](), deque(spans), deque[Span]()
    while True:
        if is_idle(rest[0]):
            before.append(rest.popleft())
        elif is_idle(rest[-1]):
            after.appendleft(rest.pop())
        elif rest[0].codes and rest[-1].codes and partner(rest[0]) == rest[-1].text:
            before.append(rest.popleft())
            after.appendleft(rest.pop())
        else:
            return before, list(rest), list(after)


def _restored(translation: str, source: TaggedText) -> list[Span]:
    """The translation with its codes. If they don't fit together, it goes whole into one gap."""
    spans = source.spans
    codes = {span.text: span.codes for span in spans if span.codes}

    def space_outside(found: re.Match[str]) -> str:
        opening, closing = found.groups()
        return (
            f" {opening}" if opening in codes else f"{closing} " if closing in codes else found[0]
        )

    translation = _INNER_SPACE.sub(space_outside, translation)
    restored = [Span(part, codes.get(part, ())) for part in _TAG.split(translation)]
    found = [span.text for span in restored if span.codes]
    # The branches of a plural message repeat its tags.
    if not changed_placeholders(list(codes), found) or has_branches(translation):
        return restored
    plain = Span("".join(span.text for span in restored if not span.codes))
    longest = max((span for span in spans if not span.codes), key=lambda span: len(span.text))
    return [plain if span is longest else span for span in spans if span.codes or span is longest]
