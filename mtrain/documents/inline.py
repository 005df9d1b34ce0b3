"""Translating a sentence whole, although it has markup inside.

A format cuts its content into texts and codes. The codes become short tags, which the pipeline
keeps in their order, so what was well nested stays so:

    InlineText("A "), Code(OPEN, "**"), InlineText("red"), Code(CLOSE, "**"), InlineText(" bike")
    "A <g1>red</g1> bike"
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from io import StringIO
from itertools import count, groupby, islice
from typing import NamedTuple

from mtrain.documents.icu import has_branches

MAX_PIECES = 10_000  # that are translated together; no sentence has so many

_TAG = re.compile(r"(</?g\d{1,9}>|<x\d{1,9}/>|\{#\d{1,9}\})")
_INNER_SPACE = re.compile(r" ?(<g\d+>) | (</g\d+>) ?")  # a space that belongs outside a pair
_REST_OF_WORD = re.compile(r"[^\W\d_]{0,40}")
_SPACE = re.compile(r"\s{0,1000}")  # each code in a long blank would read all of it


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


Piece = InlineText | Code
Translate = Callable[[str, int], str]  # of a text and its line


class Span(NamedTuple):
    """A text, or the tag that stands for some neighbouring codes."""

    text: str
    codes: Sequence[Code] = ()


class TaggedText(str):
    """What `translate` gets: a text that also knows what it was made from."""

    spans: list[Span]
    pieces: list[Piece]
    start: int  # of the first span, in the plain text of the pieces
    may_reorder = False  # `translate` allows it for what a person has translated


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


def _at_word_edges(pieces: list[Piece]) -> tuple[str, list[tuple[int, Code]]]:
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


def _tagged(text: str, placed: list[tuple[int, Code]]) -> Iterator[Span]:
    """Codes with no text between them get one tag, so no text can come between them."""
    taken = {int(number) for tag in _TAG.findall(text) for number in re.findall(r"\d+", tag)}
    numbers, opened, done = (n for n in count(1) if n not in taken), list[int](), 0
    for place, group in groupby(placed, lambda each: each[0]):
        codes = [code for _, code in group]
        kinds = {code.kind for code in codes} - {CodeKind.MARK}
        if kinds == {CodeKind.OPEN}:
            opened.append(next(numbers))
            tag = f"<g{opened[-1]}>"
        elif kinds == {CodeKind.CLOSE}:
            tag = f"</g{opened.pop() if opened else next(numbers)}>"
        else:
            tag = f"{{#{next(numbers)}}}" if CodeKind.VALUE in kinds else f"<x{next(numbers)}/>"
        yield from (Span(text[done:place]), Span(tag, codes))
        done = place
    yield Span(text[done:])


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
    if found == list(codes) or (has_branches(translation) and set(found) <= set(codes)):
        return restored
    if source.may_reorder and sorted(found) == sorted(codes) and _is_safe_order(found, codes):
        return restored
    plain = Span("".join(span.text for span in restored if not span.codes))
    longest = max((span for span in spans if not span.codes), key=lambda span: len(span.text))
    return [plain if span is longest else span for span in spans if span.codes or span is longest]


def _is_safe_order(tags: list[str], codes: Mapping[str, Sequence[Code]]) -> bool:
    """Whether only values and whole pairs have changed places, so all is nested as before."""

    def nesting(order: Iterable[str]) -> tuple[set[tuple[str, ...]], list[str]]:
        inside, opened = set[tuple[str, ...]](), list[str]()
        for tag in order:
            for code in codes[tag]:
                inside.add((tag, *opened[-1:]))
                if code.kind is CodeKind.OPEN:
                    opened.append(tag)
                elif code.kind is CodeKind.CLOSE:
                    del opened[-1:]
        return inside, [tag for tag in order if tag.startswith("<x")] + opened

    return nesting(tags) == nesting(codes)
