"""From a line to the segments that the model translates."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from typing import NamedTuple

from mtrain.engines.engine import Model
from mtrain.text.glossary import Match
from mtrain.text.placeholders import MARK, Slot, is_tag, lift_out, mask, unmask, with_values
from mtrain.text.sentences import cut_to_fit, split_sentences
from mtrain.text.tokenizer import tidy_spaces
from mtrain.translation.options import TranslateOptions

LONG_SENTENCE = 64  # subwords; no shorter line is split, whatever the model learned from
MAX_PLACEHOLDERS = 64  # in a segment, since each takes a pass through the model
NUMBERS = ("12", "15", "16", "18", "24", "25", "27", "28")  # smaller ones come out as words


class Segment(NamedTuple):
    original: str
    text: str  # without placeholders
    ids: list[int]  # none if there is nothing to translate
    slots: list[Slot]
    terms: list[Match]  # with their places in `text`
    is_glued: bool = False  # to the segment before it, as in </p><p>
    numbered: "Segment | None" = None  # the same with `numbers` standing in
    numbers: Mapping[str, Slot] = {}


class CutLine(NamedTuple):
    segments: list[Segment]  # none for a blank line
    was_too_long: bool


def cut_line(
    line: str, model: Model, options: TranslateOptions, pattern: re.Pattern[str] | None
) -> CutLine:
    """`pattern` finds the placeholders, if they are to be kept."""
    masked, placeholders = mask(line, pattern) if pattern else (tidy_spaces(line), [])
    view = _as_prose(masked, placeholders) if placeholders else masked
    language = model.card.source_lang
    sentences = split_sentences(view, language) if options.split_sentences else [view]
    parts = [_fitting_parts(sentence, model) for sentence in sentences]
    cuts = set(_starts([part for each in parts for part in each], view))
    if len(placeholders) > MAX_PLACEHOLDERS:
        cuts.update(_cuts_among_placeholders(masked, sorted(cuts)))
    for term in options.glossary.find(masked) if options.glossary else ():
        cuts.difference_update(range(term.start + 1, term.end))

    segments, remaining = [], iter(placeholders)
    for start, end in pairwise([*sorted(cuts), len(masked)]):
        marked = masked[start:end].strip()
        own = list(islice(remaining, marked.count(MARK)))
        segment = _segment(marked, own, model, options)
        if segment.ids and segment.slots:
            segment = _with_stand_ins(segment, marked, model, options)
        if own and masked[start - 1 : start + 1] == 2 * MARK:
            segment = segment._replace(is_glued=True)
        segments.append(segment)
    return CutLine(segments, any(len(each) > 1 for each in parts))


def _segment(
    marked: str, placeholders: list[str], model: Model, options: TranslateOptions
) -> Segment:
    text, slots = lift_out(marked, placeholders) if placeholders else (marked, [])
    terms = _terms(text, slots, model, options)
    # In a document, a list's "1." or a row of dots is copied. A model would make words of it.
    is_document = options.split_sentences or options.keep_placeholders
    is_copied = is_document and not terms and not any(map(str.isalpha, text))
    original = unmask(marked, placeholders) if placeholders else marked
    return Segment(original, text, [] if is_copied else model.tokenizer.encode(text), slots, terms)


def _with_stand_ins(
    segment: Segment, marked: str, model: Model, options: TranslateOptions
) -> Segment:
    if not (numbers := choose_numbers(segment.original, segment.slots)):
        return segment
    tags = [tag for slot in segment.slots for tag in slot.tags]
    numbered = _segment(with_values(marked, segment.slots, numbers), tags, model, options)
    if len(numbered.terms) != len(segment.terms):  # a number has joined a term, or made one
        return segment
    return segment._replace(numbered=numbered, numbers=numbers)


def _as_prose(masked: str, placeholders: list[str]) -> str:
    """For finding sentences, a tag is a bracket and any other placeholder a number."""
    signs = (("(", ")")[each.startswith("</")] if is_tag(each) else "7" for each in placeholders)
    return unmask(masked, signs)


def _fitting_parts(text: str, model: Model) -> list[str]:
    """The text itself, unless it is well past the training sources in length."""
    encode, card = model.tokenizer.encode, model.card
    if (length := len(encode(text))) <= max(LONG_SENTENCE, 1.25 * card.long_source):
        return [text.strip()] if length else []
    # A model that learned from sentences drops all but the first; one that learned from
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


def _terms(text: str, slots: list[Slot], model: Model, options: TranslateOptions) -> list[Match]:
    """No term reaches across the place of a placeholder."""
    if not options.glossary:
        return []
    normalize = model.tokenizer.normalize
    return [
        Match(start + term.start, start + term.end, tuple(map(normalize, term.forms)))
        for start, end in pairwise([0, *(slot.place for slot in slots), len(text)])
        for term in options.glossary.find(text[start:end])
    ]


def choose_numbers(text: str, slots: list[Slot]) -> dict[str, Slot]:
    """For each slot that holds more than tags, a number that the text doesn't have."""
    valued = [slot for slot in slots if slot.has_value]
    free = [number for number in NUMBERS if number not in text]
    return dict(zip(free, valued, strict=False)) if len(valued) <= len(free) else {}
