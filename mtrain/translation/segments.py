"""Cutting a unit of text, such as a line, into the pieces that the model translates one by one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from mtrain.copying.lexicon import Lexicon
from mtrain.copying.nesting import starts_paragraph
from mtrain.copying.placeholders import IN_PROSE, MARK, as_prose, mask, outside_placeholders, unmask
from mtrain.documents.labels import Label, label_of_line
from mtrain.engines.engine import Engine
from mtrain.memory.matches import MemoryMatch
from mtrain.memory.store import find_match, find_reusable
from mtrain.storage.directions import LONG_SENTENCE, Direction
from mtrain.text.normalize import PLAIN_SPACES, Replacements, clean_source
from mtrain.text.replacing import replacer_for
from mtrain.text.sentences import cut_to_fit, split_sentences
from mtrain.text.tokenizer import tidy_spaces
from mtrain.text.words import has_letters
from mtrain.text.writing import final_stop
from mtrain.translation.options import PipelineOptions

MAX_PLACEHOLDERS = 64  # in a segment, since each may take a pass through the model

Length = Callable[[str], int]  # the number of subwords that the model would read of a text


class Unit(NamedTuple):
    """A text to translate: a line, or a part of a document."""

    text: str
    line: int  # for warnings, and to seed its samples
    markup: re.Pattern[str] = IN_PROSE  # what its format treats as a placeholder
    context: str = ""  # its msgctxt or key, which chooses among a memory's translations
    is_line: bool = False  # so no format has looked for an accelerator in it

    def plain(self, label: Label | None) -> "Unit":
        """What is translated of it, if it is this label."""
        return self._replace(text=label.plain) if label else self


class Source(NamedTuple):
    """What the model translates in one piece: a line, a sentence, or a part of a long one."""

    masked: str  # with a mark for each placeholder
    placeholders: list[str]
    markup: re.Pattern[str] | None  # the unit's, if placeholders are kept
    is_glued: bool = False  # to the segment before it, as in </p><p>
    match: MemoryMatch | None = None

    @property
    def text(self) -> str:
        return unmask(self.masked, self.placeholders) if self.placeholders else self.masked

    @property
    def reused(self) -> str | None:
        """Its translation, if a memory has it."""
        return self.match.reusable if self.match else None


class SplitUnit(NamedTuple):
    sources: list[Source]  # none for a blank line
    was_too_long: bool
    matches: Sequence[MemoryMatch] = ()  # of the whole unit, or of its sentences
    label: Label | None = None  # if only its plain text is translated


def as_units(lines: Iterable[str], first: int = 1) -> list[Unit]:
    return [Unit(line, number, is_line=True) for number, line in enumerate(lines, first)]


def respelled(unit: Unit, options: PipelineOptions) -> Unit:
    """In the one spelling that `data.replace` gave the corpus. Its placeholders stay."""
    if not options.replacements:
        return unit
    markup = unit.markup if options.keep_placeholders else None
    replace = replacer_for(options.replacements)
    return unit._replace(text=outside_placeholders(replace, unit.text, markup))


def find_label(unit: Unit, options: PipelineOptions) -> Label | None:
    """For a line such as "&Open...", unless a memory has it whole."""
    if not (unit.is_line and options.keep_placeholders and (label := label_of_line(unit.text))):
        return None

    def has_approved(text: str) -> bool:
        match = _find_match(text, unit.context, options)
        return bool(match and match.reusable)

    return None if has_approved(unit.text) else label.as_approved(has_approved)


def split_unit(
    unit: Unit,
    engine: Engine,
    options: PipelineOptions,
    count: Length,
    checkpoint: Callable[[], object],
) -> SplitUnit:
    """A unit that a memory has is not split, nor one with a better near match than its parts."""

    def length(text: str) -> int:
        checkpoint()
        return count(text)

    def best_match(*spellings: str) -> MemoryMatch | None:
        """A user's memory has the user's spelling, and the model's own has that of the model."""
        checkpoint()
        found = (_find_match(each, unit.context, options) for each in dict.fromkeys(spellings))
        best = max(
            filter(None, found), key=lambda x: (bool(x.reusable), x.similarity), default=None
        )
        return best and best._replace(text=spellings[0].strip())

    written, unit = unit, respelled(unit, options)
    if not (options.memories and unit.text.strip()):
        return _split(unit, engine, options, length, options.split_sentences)
    match = best_match(written.text, unit.text)
    if match and match.reusable:
        return SplitUnit([Source("", [], None, match=match)], False, [match])
    sources, was_too_long, *_ = _split(unit, engine, options, length, options.split_sentences)
    if len(sources) == 1:
        return SplitUnit([sources[0]._replace(match=match)], was_too_long, [match] if match else [])
    twins = sources
    if written != unit:
        twins = _split(written, engine, options, length, options.split_sentences).sources
    pairs = zip(twins if len(twins) == len(sources) else sources, sources, strict=True)
    sources = [each._replace(match=best_match(twin.text, each.text)) for twin, each in pairs]
    of_parts = [each.match for each in sources if each.match]
    if not (match and _is_better_whole(match, sources)):
        return SplitUnit(sources, was_too_long, of_parts)
    if engine.card.reads_match(match.similarity):
        whole = _split(unit, engine, options, length, by_sentence=False).sources
        if len(whole) == 1:
            return SplitUnit([whole[0]._replace(match=match)], False, [match])
    return SplitUnit(sources, was_too_long, [match, *of_parts])


def _find_match(text: str, context: str, options: PipelineOptions) -> MemoryMatch | None:
    """A private memory gives no near match, since the model would copy words from it."""
    if not options.private_memory:
        return find_match(options.memories, text, context, options.is_test)
    match = find_reusable(options.memories, text, context)
    return match and match.without_entry(text)


def _is_better_whole(match: MemoryMatch, parts: list[Source]) -> bool:
    """Whether a unit's match is closer than its parts' matches, where longer parts weigh more.

    An entry that fits one sentence better than the unit is only that sentence's match.
    """
    found = [(x, x.match, 1 if x.reused else x.match.similarity) for x in parts if x.match]
    if any(own.source == match.source and fit >= match.similarity for _, own, fit in found):
        return False
    matched = sum(len(part.text) * fit for part, _, fit in found)
    return match.similarity > matched / max(1, sum(len(x.text) for x in parts))


def _split(
    unit: Unit, engine: Engine, options: PipelineOptions, length: Length, by_sentence: bool
) -> SplitUnit:
    masked, found, markup = mask(unit.text, unit.markup if options.keep_placeholders else None)
    if options.uses("normalising") and has_letters(masked):
        masked = tidy_spaces(clean_source(masked, _plain_spaces(engine.card.lexicon)))
    view = as_prose(masked, found) if found else masked
    sentences = _sentences(view, engine.card, length) if by_sentence else [view]
    parts = [_fitting_parts(sentence, engine, length) for sentence in sentences]
    cuts = set(_starts([part for each in parts for part in each], view))
    if by_sentence and found:
        cuts.update(_paragraph_starts(masked, found))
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


@lru_cache(maxsize=16)
def _plain_spaces(lexicon: Lexicon | None) -> Replacements:
    """Quotes stay for now: they show where sentences end."""
    changed = lexicon.plain_forms if lexicon else PLAIN_SPACES
    return {old: new for old, new in PLAIN_SPACES.items() if old in changed}


def _sentences(text: str, card: Direction, length: Length) -> list[str]:
    """A sign that ends the text may also end clauses, as Tibetan's does in most corpora.

    So it is taken for a full stop only in a text that is longer than the model has learned.
    """
    writing, stop = card.profile.source, final_stop(text)
    if not stop.isascii() and text.count(stop) > 1 and length(text) > card.long_source:
        writing = writing.model_copy(update={"own_stops": (*writing.own_stops, stop)})
    abbreviations = card.lexicon.abbreviations if card.lexicon else ()
    return split_sentences(text, card.source_lang, writing, abbreviations)


def _fitting_parts(text: str, engine: Engine, length: Length) -> list[str]:
    """The text itself or, if it is much longer than the training sources, its parts."""
    card, tokenizer = engine.card, engine.tokenizer
    longest = max(LONG_SENTENCE, 1.25 * card.long_source)
    (ids,) = tokenizer.encode_source([text])  # this is quicker, and preparing hardly adds any
    if (size := len(ids) - len(tokenizer.source_prefix) - 1) <= longest or length(text) <= longest:
        return [text.strip()] if size else []
    # A model trained on sentences translates only the first of several. One trained on documents
    # should get as much context as it can take.
    texts = _sentences(text, card, length) if card.reads_sentences else [text]
    limit = max(card.long_source, 16)
    return [part for each in texts for part in cut_to_fit(each, lambda x: length(x) <= limit)]


def _starts(parts: list[str], text: str) -> Iterator[int]:
    end = 0
    for part in parts:
        yield (start := text.index(part, end))
        end = start + len(part)


def _paragraph_starts(masked: str, placeholders: Sequence[str]) -> Iterator[int]:
    marks = zip(re.finditer(MARK, masked), placeholders, strict=True)
    starts = [mark.start() for mark, each in marks if starts_paragraph(each)]
    return (end for start, end in pairwise([0, *starts]) if has_letters(masked[start:end]))


def _cuts_among_placeholders(masked: str, cuts: list[int]) -> Iterator[int]:
    for start, end in pairwise([*cuts, len(masked)]):
        places = [mark.start() for mark in re.compile(MARK).finditer(masked, start, end)]
        yield from places[MAX_PLACEHOLDERS::MAX_PLACEHOLDERS]
