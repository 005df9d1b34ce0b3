"""From a unit of text, such as a line, to the segments that the model translates."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from mtrain.engines.engine import Engine
from mtrain.text.glossary import Match
from mtrain.text.placeholders import (
    IN_PROSE,
    MARK,
    Slot,
    extract,
    is_tag,
    mask,
    unmask,
    with_values,
)
from mtrain.text.sentences import cut_to_fit, split_sentences
from mtrain.text.tokenizer import Tokenizer, tidy_spaces
from mtrain.translation.options import PipelineOptions

LONG_SENTENCE = 64  # subwords; no shorter line is split, whatever the model learned from
MAX_PLACEHOLDERS = 64  # in a segment, since each takes a pass through the model
NUMBERS = ("12", "15", "16", "18", "24", "25", "27", "28")  # dummies; smaller ones become words


class Unit(NamedTuple):
    """A text to translate: a line, or a part of a document."""

    text: str
    line: int  # for warnings, and to seed its samples
    markup: re.Pattern[str] = IN_PROSE  # what its format treats as a placeholder


class Segment(NamedTuple):
    """What the model translates in one piece: a line, a sentence, or a part of a long one."""

    original: str
    text: str  # without placeholders
    ids: list[int]  # of `text`, with the end token; empty if the segment is copied
    slots: list[Slot]
    terms: list[Match]  # with their places in `text`
    is_glued: bool = False  # to the segment before it, as in </p><p>
    numbered: "Segment | None" = None  # the same, with dummy numbers for its placeholders
    numbers: Mapping[str, Slot] = {}
    markup: re.Pattern[str] | None = None  # the unit's, if placeholders are kept


class SplitUnit(NamedTuple):
    segments: list[Segment]  # none for a blank line
    was_too_long: bool


def as_units(lines: Iterable[str], first: int = 1) -> list[Unit]:
    return [Unit(line, number) for number, line in enumerate(lines, first)]


def split_unit(unit: Unit, engine: Engine, options: PipelineOptions) -> SplitUnit:
    markup = unit.markup if options.keep_placeholders else None
    masked, placeholders = mask(unit.text, markup) if markup else (tidy_spaces(unit.text), [])
    view = _as_prose(masked, placeholders) if placeholders else masked
    language = engine.card.source_lang
    sentences = split_sentences(view, language) if options.split_sentences else [view]
    parts = [_fitting_parts(sentence, engine) for sentence in sentences]
    cuts = set(_starts([part for each in parts for part in each], view))
    if len(placeholders) > MAX_PLACEHOLDERS:
        cuts.update(_cuts_among_placeholders(masked, sorted(cuts)))
    for term in options.terms.find(masked) if options.terms else ():
        cuts.difference_update(range(term.start + 1, term.end))

    segments, remaining = [], iter(placeholders)
    for start, end in pairwise([*sorted(cuts), len(masked)]):
        marked = masked[start:end].strip()
        own = list(islice(remaining, marked.count(MARK)))
        segment = _segment(marked, own, markup, engine, options)
        if segment.ids and segment.slots:
            segment = _with_dummy_numbers(segment, marked, engine, options)
        if own and masked[start - 1 : start + 1] == 2 * MARK:
            segment = segment._replace(is_glued=True)
        segments.append(segment)
    return SplitUnit(segments, any(len(each) > 1 for each in parts))


def _segment(
    marked: str,
    placeholders: list[str],
    markup: re.Pattern[str] | None,
    engine: Engine,
    options: PipelineOptions,
) -> Segment:
    text, slots = extract(marked, placeholders) if placeholders else (marked, [])
    terms = _terms(text, slots, engine, options)
    # "---" or "12:30" is copied, because a model would make words of it.
    is_copied = not terms and not has_letters(text) and not _translates_letterless(engine)
    original = unmask(marked, placeholders) if placeholders else marked
    ids = [] if is_copied or not text else engine.tokenizer.encode_source([text])[0]
    return Segment(original, text, ids, slots, terms, markup=markup)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _translates_letterless(engine: Engine) -> bool:
    """Whether the model reads digits or Braille, say. For older cards, its subwords tell."""
    if engine.card.letterless_sources is None:
        return _letterless_share(engine.tokenizer) > 1 / 3
    return engine.card.letterless_sources


@lru_cache(maxsize=4)
def _letterless_share(tokenizer: Tokenizer) -> float:
    subwords = [each.decode() for each in tokenizer.token_bytes if len(each) > 1]
    return 1 - sum(map(has_letters, subwords)) / max(1, len(subwords))


def _with_dummy_numbers(
    segment: Segment, marked: str, engine: Engine, options: PipelineOptions
) -> Segment:
    if not (numbers := choose_numbers(segment.original, segment.slots)):
        return segment
    tags = [tag for slot in segment.slots for tag in slot.tags]
    numbered = _segment(
        with_values(marked, segment.slots, numbers), tags, segment.markup, engine, options
    )
    if len(numbered.terms) != len(segment.terms):  # a number has joined a term, or made one
        return segment
    return segment._replace(numbered=numbered, numbers=numbers)


def _as_prose(masked: str, placeholders: list[str]) -> str:
    """The text for the sentence splitter: tags become brackets, other placeholders digits."""
    signs = (("(", ")")[each.startswith("</")] if is_tag(each) else "7" for each in placeholders)
    return unmask(masked, signs)


def _fitting_parts(text: str, engine: Engine) -> list[str]:
    """The text itself or, if it is much longer than the training sources, its parts."""
    encode, card = engine.tokenizer.encode, engine.card
    if (length := len(encode(text))) <= max(LONG_SENTENCE, 1.25 * card.long_source):
        return [text.strip()] if length else []
    # A model trained on sentences translates only the first of several. One trained on
    # documents should get as much context as it can take.
    knows_sentences = card.median_source <= LONG_SENTENCE
    texts = split_sentences(text, card.source_lang) if knows_sentences else [text]

    def fits(part: str) -> bool:
        return len(encode(part)) <= max(card.long_source, 16)

    return [part for each in texts for part in cut_to_fit(each, fits)]


def _starts(parts: list[str], text: str) -> Iterator[int]:
    end = 0
    for part in parts:
        yield (start := text.index(part, end))
        end = start + len(part)


def _cuts_among_placeholders(masked: str, cuts: list[int]) -> Iterator[int]:
    for start, end in pairwise([*cuts, len(masked)]):
        places = [mark.start() for mark in re.compile(MARK).finditer(masked, start, end)]
        yield from places[MAX_PLACEHOLDERS::MAX_PLACEHOLDERS]


def _terms(text: str, slots: list[Slot], engine: Engine, options: PipelineOptions) -> list[Match]:
    """The glossary's terms in the text. None may reach across the place of a placeholder."""
    if not options.terms:
        return []
    normalize = engine.tokenizer.normalize
    return [
        Match(start + term.start, start + term.end, tuple(map(normalize, term.forms)))
        for start, end in pairwise([0, *(slot.place for slot in slots), len(text)])
        for term in options.terms.find(text[start:end])
    ]


def choose_numbers(text: str, slots: list[Slot]) -> dict[str, Slot]:
    """For each slot that holds more than tags, a number that the text doesn't have."""
    valued = [slot for slot in slots if slot.has_value]
    free = [number for number in NUMBERS if number not in text]
    return dict(zip(free, valued, strict=False)) if len(valued) <= len(free) else {}
