"""Cutting a unit of text, such as a line, into the pieces that the model translates one by one."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from mtrain.engines.engine import Engine
from mtrain.storage.cards import LONG_SENTENCE
from mtrain.text.normalize import clean_source
from mtrain.text.placeholders import IN_PROSE, MARK, as_prose, mask
from mtrain.text.sentences import cut_to_fit, split_sentences
from mtrain.text.tokenizer import tidy_spaces
from mtrain.text.words import has_letters
from mtrain.translation.options import PipelineOptions

MAX_PLACEHOLDERS = 64  # in a segment, since each may take a pass through the model


class Unit(NamedTuple):
    """A text to translate: a line, or a part of a document."""

    text: str
    line: int  # for warnings, and to seed its samples
    markup: re.Pattern[str] = IN_PROSE  # what its format treats as a placeholder


class Source(NamedTuple):
    """What the model translates in one piece: a line, a sentence, or a part of a long one."""

    masked: str  # with a mark for each placeholder
    placeholders: list[str]
    markup: re.Pattern[str] | None  # the unit's, if placeholders are kept
    is_glued: bool = False  # to the segment before it, as in </p><p>


class SplitUnit(NamedTuple):
    sources: list[Source]  # none for a blank line
    was_too_long: bool


def as_units(lines: Iterable[str], first: int = 1) -> list[Unit]:
    return [Unit(line, number) for number, line in enumerate(lines, first)]


def split_unit(unit: Unit, engine: Engine, options: PipelineOptions) -> SplitUnit:
    markup = unit.markup if options.keep_placeholders else None
    masked, found = mask(unit.text, markup) if markup else (tidy_spaces(unit.text), [])
    if not options.raw and has_letters(masked):
        # Quotes stay for now: they show where sentences end.
        masked = tidy_spaces(clean_source(masked, quotes={}))
    view = as_prose(masked, found) if found else masked
    sentences = (
        split_sentences(view, engine.card.source_lang) if options.split_sentences else [view]
    )
    parts = [_fitting_parts(sentence, engine, options.raw) for sentence in sentences]
    cuts = set(_starts([part for each in parts for part in each], view))
    if len(found) > MAX_PLACEHOLDERS:
        cuts.update(_cuts_among_placeholders(masked, sorted(cuts)))
    for term in options.terms.find(masked) if options.terms else ():
        cuts.difference_update(range(term.start + 1, term.end))

    sources, remaining = [], iter(found)
    for start, end in pairwise([*sorted(cuts), len(masked)]):
        text = masked[start:end].strip()
        own = list(islice(remaining, text.count(MARK)))
        is_glued = bool(own) and masked[start - 1 : start + 1] == 2 * MARK
        sources.append(Source(text, own, markup, is_glued))
    return SplitUnit(sources, any(len(each) > 1 for each in parts))


def _fitting_parts(text: str, engine: Engine, raw: bool) -> list[str]:
    """The text itself or, if it is much longer than the training sources, its parts."""
    card, will_be_recased = engine.card, text.isupper() and not raw

    def length(part: str) -> int:
        (ids,) = engine.tokenizer.encode_source([part.lower() if will_be_recased else part])
        return len(ids) - len(engine.tokenizer.source_prefix) - 1

    if (size := length(text)) <= max(LONG_SENTENCE, 1.25 * card.long_source):
        return [text.strip()] if size else []
    # A model trained on sentences translates only the first of several. One trained on documents
    # should get as much context as it can take.
    texts = split_sentences(text, card.source_lang) if card.reads_sentences else [text]
    limit = max(card.long_source, 16)
    return [part for each in texts for part in cut_to_fit(each, lambda x: length(x) <= limit)]


def _starts(parts: list[str], text: str) -> Iterator[int]:
    end = 0
    for part in parts:
        yield (start := text.index(part, end))
        end = start + len(part)


def _cuts_among_placeholders(masked: str, cuts: list[int]) -> Iterator[int]:
    for start, end in pairwise([*cuts, len(masked)]):
        places = [mark.start() for mark in re.compile(MARK).finditer(masked, start, end)]
        yield from places[MAX_PLACEHOLDERS::MAX_PLACEHOLDERS]
