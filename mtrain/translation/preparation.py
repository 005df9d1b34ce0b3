"""Preparing a source for the model: normalising it, and protecting what must be copied."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from mtrain.copying import reserved
from mtrain.copying.lexicon import Literal, guess_lexicon, quotes_for
from mtrain.copying.literals import CODE, JOINED_NUMBERS
from mtrain.copying.placeholders import MARK, Slot, extract, mask_spans, unmask
from mtrain.engines.engine import Engine
from mtrain.memory.matches import hint
from mtrain.pretrained.missing_characters import missing_characters
from mtrain.text.glossary import Match
from mtrain.text.normalize import clean_source
from mtrain.text.tokenizer import RESERVED, Tokenizer
from mtrain.text.words import has_letters
from mtrain.translation.options import PipelineOptions
from mtrain.translation.segments import Source

_NUMBER_OR_CODE = re.compile(f"{CODE.pattern}|{JOINED_NUMBERS}")


class Segment(NamedTuple):
    """A source as the model gets it, and what is needed to finish its translation."""

    source: Source
    text: str = ""
    ids: Sequence[int] = ()  # of `text`, with the end token; empty if the source is copied whole
    hint: Sequence[int] = ()  # what follows them, for a model that edits a near match
    terms: Sequence[Match] = ()  # with their places in `text`
    # What must be copied is a reserved token in `text`, or a slot that was taken out of it. A
    # pretrained model is shown the thing itself, as it has learned to copy.
    shown: Sequence[str] = ()
    tokens: Mapping[str, str] = {}
    slots: Sequence[Slot] = ()
    edges: tuple[str, str] = ("", "")  # signs before and after `text`, such as "• " and " 🎉"
    is_in_capitals: bool = False
    all_literals: bool = False  # even numbers and codes that need judgement are protected
    is_unknown: bool = False  # it is copied whole, because the model knows none of its words

    @property
    def input(self) -> list[int]:
        """All that the encoder reads."""
        return [*self.ids, *self.hint]


class Preparer:
    def __init__(self, engine: Engine, options: PipelineOptions) -> None:
        self._card, self._tokenizer, self._options = engine.card, engine.tokenizer, options
        learned = engine.card.lexicon
        self._lexicon = learned or guess_lexicon(engine.tokenizer)
        self._quotes = learned.quotes if learned else quotes_for(engine.tokenizer)
        is_needed = engine.card.origin and not options.raw  # our own models spell all in bytes
        self._missing = missing_characters(engine.tokenizer) if is_needed else None

    def prepare(
        self, source: Source, all_literals: bool = False, fallback: bool = False
    ) -> Segment:
        """With `fallback`, what must be copied is taken out, and gets no reserved token."""
        if source.reused or not self._is_translatable(source.masked, self._terms(source.masked)):
            return Segment(source)
        segment = Segment(source, source.masked, all_literals=all_literals)
        copied = source.placeholders
        if not (self._options.raw or self._reads_no_letters):
            segment, copied = self._normalise(segment)

        if copied:
            joined, texts = reserved.join_neighbours(segment.text, copied)
            has_learned = self._card.reserved_tokens and not fallback
            if self._may_show(segment, copied) and not fallback:
                segment = segment._replace(text=unmask(segment.text, copied), shown=copied)
            elif has_learned and (tokens := reserved.assign_tokens(texts)):
                segment = segment._replace(text=unmask(joined, tokens), tokens=tokens)
            else:
                text, slots = extract(segment.text, copied)
                segment = segment._replace(text=text, slots=slots)
        terms = self._terms(segment.text, [slot.place for slot in segment.slots])
        if not self._is_translatable(segment.text, terms):
            return Segment(source, is_unknown=segment.is_unknown)
        read = self._missing.readable(segment.text) if self._missing else segment.text
        (ids,) = self._tokenizer.encode_source([read])
        if source.match and self._card.reads_matches:
            shown = hint(*source.match[:2], source.text, segment.tokens, self._tokenizer)
            segment = segment._replace(hint=shown)
        return segment._replace(ids=ids, terms=terms, is_unknown=False)

    def count_subwords(self, text: str) -> int:
        """Of all that the model would read of a text, which is recased and has reserved tokens."""
        ids = self.prepare(Source(text, [], None)).ids
        return max(0, len(ids) - len(self._tokenizer.source_prefix) - 1)

    def _may_show(self, segment: Segment, copied: list[str]) -> bool:
        """Not if the translation is put in capitals afterwards, or if the model has just failed."""
        is_plain = not (segment.is_in_capitals or segment.all_literals)
        can_copy = all(map(self._tokenizer.can_copy, "".join(copied)))
        return bool(self._card.origin) and is_plain and can_copy and has_letters(segment.text)

    def _normalise(self, segment: Segment) -> tuple[Segment, list[str]]:
        """The segment with a clean text that has marks for literals, and what they stand for."""
        clean = clean_source(segment.text, self._quotes)
        clean = self._missing.with_plain_signs(clean) if self._missing else clean
        clean = self._tokenizer.normalize(clean)
        recased = self._recase(clean)
        placeholders = segment.source.placeholders or [MARK] * clean.count(MARK)
        literals = self._literals(recased, segment.all_literals)
        first, literals, last = _without_edges(literals, recased)
        # Any beyond the number of reserved tokens are left to the model and the checks.
        room = max(0, len(RESERVED) - len(placeholders))
        spans = [(start - first, end - first) for start, end, _ in literals[:room]]
        text, _ = mask_spans(recased[first:last], placeholders, spans)
        _, copied = mask_spans(clean[first:last], placeholders, spans)  # as they were written
        return segment._replace(
            text=text,
            edges=(clean[:first], clean[last:]),
            is_in_capitals=recased != clean and clean.isupper(),
            is_unknown=any(each.kind.endswith(("name", "foreign")) for each in literals),
        ), copied

    def _recase(self, text: str) -> str:
        """In its usual letter case, but so that the glossary's terms still match."""
        recased = self._lexicon.recase(text)
        for start, end, _ in self._terms(text) if recased != text else ():
            written = text[start:end]
            spelling = next(filter(self._terms, [recased[start:end], written.title()]), written)
            if len(spelling) == len(written):
                recased = recased[:start] + spelling + recased[end:]
        return recased

    def _is_translatable(self, text: str, terms: list[Match]) -> bool:
        """False for "---" or "12:30", of which a model would make words."""
        options = self._options
        is_bare = options.raw and not (options.split_sentences or options.keep_placeholders)
        return (
            has_letters(text) or bool(terms) or (bool(text) and (is_bare or self._reads_no_letters))
        )

    def _literals(self, masked: str, all_literals: bool) -> list[Literal]:
        """In order, and not overlapping. A glossary's term is not copied, but translated."""
        in_terms = {index for start, end, _ in self._terms(masked) for index in range(start, end)}
        found = self._lexicon.find_literals(masked, but=in_terms)
        for each in _NUMBER_OR_CODE.finditer(masked) if all_literals else ():
            if in_terms.isdisjoint(range(*each.span())):
                found.append(Literal(each.start(), each.end(), "code"))
        for start, end in self._missing.unreadable_words(masked) if self._missing else ():
            if in_terms.isdisjoint(range(start, end)):
                found.append(Literal(start, end, "foreign"))
        literals: list[Literal] = []
        for literal in sorted(found, key=lambda each: (each.start, -each.end)):
            if not literals or literal.start >= literals[-1].end:
                literals.append(literal)
        return literals

    def _terms(self, text: str, gaps: Iterable[int] = ()) -> list[Match]:
        """The glossary's terms in the text. None may reach across a gap that a slot has left."""
        glossary, normalize = self._options.terms, self._tokenizer.normalize
        return [
            Match(start + term.start, start + term.end, tuple(map(normalize, term.forms)))
            for start, end in pairwise([0, *gaps, len(text)])
            for term in (glossary.find(text[start:end]) if glossary else ())
        ]

    @property
    def _reads_no_letters(self) -> bool:
        """Whether the model reads digits or Braille, say. For older cards, its subwords tell."""
        if self._card.letterless_sources is not None:
            return self._card.letterless_sources
        return _has_few_words(self._tokenizer)


def _without_edges(literals: list[Literal], text: str) -> tuple[int, list[Literal], int]:
    """Leave out the signs at a text's two ends, which the model need not see.

    Return where the rest starts, its literals, and where it ends.
    """
    first, last = 0, len(text)
    starts_with_sign = literals and (literals[0].start, literals[0].kind) == (0, "sign")
    if starts_with_sign and text.startswith(" ", literals[0].end):
        first = literals.pop(0).end + 1
    while literals and (literals[-1].end, literals[-1].kind) == (last, "sign"):
        start = literals[-1].start
        if not (re.fullmatch(r"\D ", text[max(0, start - 2) : start]) or text[start] in ".…?!:"):
            break  # it belongs to its word or number, as in "Zorbix™" and "5 €"
        last = len(text[: literals.pop().start].rstrip())
    return first, literals, last


@lru_cache(maxsize=4)
def _has_few_words(tokenizer: Tokenizer) -> bool:
    subwords = [each.decode() for each in tokenizer.token_bytes if len(each) > 1]
    return sum(map(has_letters, subwords)) < 2 / 3 * len(subwords)
