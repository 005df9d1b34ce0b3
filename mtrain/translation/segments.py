"""From a unit of text, such as a line, to the segments that the model translates."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from mtrain.engines.engine import Engine
from mtrain.text.glossary import Match
from mtrain.text.placeholders import (
    IN_PROSE,
    MARK,
    Slot,
    as_prose,
    extract,
    mask,
    unmask,
    with_values,
)
from mtrain.text.sentences import cut_to_fit, split_sentences
from mtrain.text.tokenizer import tidy_spaces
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
    markup: re.Pattern[str] | None = None  # the unit's, if placeholders are kept
    is_glued: bool = False  # to the segment before it, as in </p><p>
    numbered: "Segment | None" = None  # the same, with dummy numbers for its placeholders
    numbers: Mapping[str, Slot] = {}


class SplitUnit(NamedTuple):
    segments: list[Segment]  # none for a blank line
    was_too_long: bool


def as_units(lines: Iterable[str], first: int = 1) -> list[Unit]:
    return [Unit(line, number) for number, line in enumerate(lines, first)]


class Splitter:
    def __init__(self, engine: Engine, options: PipelineOptions) -> None:
        self._card, self._tokenizer, self._options = engine.card, engine.tokenizer, options

    def split(self, unit: Unit) -> SplitUnit:
        options, language = self._options, self._card.source_lang
        markup = unit.markup if options.keep_placeholders else None
        masked, placeholders = mask(unit.text, markup) if markup else (tidy_spaces(unit.text), [])
        view = as_prose(masked, placeholders) if placeholders else masked
        sentences = split_sentences(view, language) if options.split_sentences else [view]
        parts = list(map(self._fitting_parts, sentences))
        cuts = set(_starts([part for each in parts for part in each], view))
        if len(placeholders) > MAX_PLACEHOLDERS:
            cuts.update(_cuts_among_placeholders(masked, sorted(cuts)))
        for term in options.terms.find(masked) if options.terms else ():
            cuts.difference_update(range(term.start + 1, term.end))

        segments, remaining = [], iter(placeholders)
        for start, end in pairwise([*sorted(cuts), len(masked)]):
            marked = masked[start:end].strip()
            own = list(islice(remaining, marked.count(MARK)))
            segment = self._segment(marked, own, markup)
            if segment.ids and segment.slots:
                segment = self._with_dummy_numbers(segment, marked)
            is_glued = bool(own) and masked[start - 1 : start + 1] == 2 * MARK
            segments.append(segment._replace(is_glued=is_glued))
        return SplitUnit(segments, any(len(each) > 1 for each in parts))

    def _fitting_parts(self, text: str) -> list[str]:
        """The text itself or, if it is much longer than the training sources, its parts."""
        encode, card = self._tokenizer.encode, self._card
        if (length := len(encode(text))) <= max(LONG_SENTENCE, 1.25 * card.long_source):
            return [text.strip()] if length else []
        # A model trained on sentences translates only the first of several. One trained on
        # documents should get as much context as it can take.
        knows_sentences, limit = card.median_source <= LONG_SENTENCE, max(card.long_source, 16)
        texts = split_sentences(text, card.source_lang) if knows_sentences else [text]
        return [
            part for each in texts for part in cut_to_fit(each, lambda x: len(encode(x)) <= limit)
        ]

    def _segment(self, marked: str, own: list[str], markup: re.Pattern[str] | None) -> Segment:
        text, slots = extract(marked, own) if own else (marked, [])
        terms = self._terms(text, slots)
        # "---" or "12:30" is copied, because a model would make words of it.
        is_translated = terms or has_letters(text) or (text and self._translates_letterless)
        ids = self._tokenizer.encode_source([text])[0] if is_translated else []
        return Segment(unmask(marked, own) if own else marked, text, ids, slots, terms, markup)

    def _with_dummy_numbers(self, segment: Segment, marked: str) -> Segment:
        if not (numbers := choose_numbers(segment.original, segment.slots)):
            return segment
        tags = [tag for slot in segment.slots for tag in slot.tags]
        numbered = self._segment(with_values(marked, segment.slots, numbers), tags, segment.markup)
        if len(numbered.terms) != len(segment.terms):  # a number has joined a term, or made one
            return segment
        return segment._replace(numbered=numbered, numbers=numbers)

    def _terms(self, text: str, slots: list[Slot]) -> list[Match]:
        """The glossary's terms in the text. None may reach across the place of a placeholder."""
        glossary, normalize = self._options.terms, self._tokenizer.normalize
        return [
            Match(start + term.start, start + term.end, tuple(map(normalize, term.forms)))
            for start, end in pairwise([0, *(slot.place for slot in slots), len(text)])
            for term in (glossary.find(text[start:end]) if glossary else ())
        ]

    @cached_property
    def _translates_letterless(self) -> bool:
        """Whether the model reads digits or Braille, say. For older cards, its subwords tell."""
        if self._card.letterless_sources is not None:
            return self._card.letterless_sources
        subwords = [each.decode() for each in self._tokenizer.token_bytes if len(each) > 1]
        return sum(map(has_letters, subwords)) < 2 / 3 * len(subwords)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _starts(parts: list[str], text: str) -> Iterator[int]:
    end = 0
    for part in parts:
        yield (start := text.index(part, end))
        end = start + len(part)


def _cuts_among_placeholders(masked: str, cuts: list[int]) -> Iterator[int]:
    for start, end in pairwise([*cuts, len(masked)]):
        places = [mark.start() for mark in re.compile(MARK).finditer(masked, start, end)]
        yield from places[MAX_PLACEHOLDERS::MAX_PLACEHOLDERS]


def choose_numbers(text: str, slots: list[Slot]) -> dict[str, Slot]:
    """For each slot that holds more than tags, a number that the text doesn't have."""
    valued = [slot for slot in slots if slot.has_value]
    free = [number for number in NUMBERS if number not in text]
    return dict(zip(free, valued, strict=False)) if len(valued) <= len(free) else {}
