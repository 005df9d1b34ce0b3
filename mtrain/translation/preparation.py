"""Preparing a source for the model: normalising it, and protecting what must be copied."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from mtrain.copying.lexicon import Literal, guess_lexicon, numbers_and_codes, quotes_for
from mtrain.copying.placeholders import Masked
from mtrain.copying.protection import Protected, protect
from mtrain.engines.engine import Engine
from mtrain.memory.hints import hint
from mtrain.pretrained.missing_characters import missing_characters
from mtrain.text.glossary import TermMatch
from mtrain.text.normalize import clean_source
from mtrain.text.words import has_letters
from mtrain.translation.options import PipelineOptions
from mtrain.translation.segments import Source


class Segment(NamedTuple):
    """A source as the model gets it, and what is needed to finish its translation."""

    source: Source
    protected: Protected = Protected("")
    ids: Sequence[int] = ()  # of `text`, with the end token; empty if the source is copied whole
    hint: Sequence[int] = ()  # what follows them, for a model that edits a near match
    terms: Sequence[TermMatch] = ()  # with their places in `text`
    is_in_capitals: bool = False
    all_literals: bool = False  # even numbers and codes that need judgement are protected
    is_unknown: bool = False  # it is copied whole, because the model knows none of its words

    @property
    def text(self) -> str:
        return self.protected.text

    @property
    def input(self) -> list[int]:
        """All that the encoder reads."""
        return [*self.ids, *self.hint]

    @property
    def target_terms(self) -> tuple[str, ...]:
        return tuple(form for term in self.terms for form in term.forms)


class Preparer:
    def __init__(self, engine: Engine, options: PipelineOptions) -> None:
        self._card, self._tokenizer, self._options = engine.card, engine.tokenizer, options
        learned = engine.card.lexicon
        self._lexicon = learned or guess_lexicon(engine.tokenizer)
        self._quotes = learned.quotes if learned else quotes_for(engine.tokenizer)
        is_needed = engine.tokenizer.lacks_characters and not options.raw
        self._missing = missing_characters(engine.tokenizer) if is_needed else None

    def prepare(
        self, source: Source, all_literals: bool = False, fallback: bool = False
    ) -> Segment:
        """With `fallback`, what must be copied is taken out, and gets no reserved token."""
        if source.reused or not self._is_translatable(source.masked, self._terms(source.masked)):
            return Segment(source)
        masked = Masked(source.masked, source.placeholders, source.markup)
        if self._options.raw or self._card.letterless_sources:
            protected, is_in_capitals = protect(masked, lexicon=None), False
        else:
            protected, is_in_capitals = self._normalised(masked, all_literals)
        if protected.copied and fallback:
            protected = protected.with_slots()
        elif protected.copied:
            # Not if the translation is put in capitals afterwards, or if the model has just failed.
            protected = self._in_best_form(protected, may_show=not (is_in_capitals or all_literals))

        text = protected.text
        terms = self._terms(text, [slot.place for slot in protected.slots])
        if not self._is_translatable(text, terms):
            return Segment(source, is_unknown=protected.has_unknown_word)
        read = self._missing.readable(text) if self._missing else text
        (ids,) = self._tokenizer.encode_source([read])
        near_match = []
        if source.match and self._card.reads_matches:
            near_match = hint(*source.match[:2], source.text, protected.tokens, self._tokenizer)
        return Segment(source, protected, ids, near_match, terms, is_in_capitals, all_literals)

    def count_subwords(self, text: str) -> int:
        """Of all that the model would read of a text, which is recased and has reserved tokens."""
        ids = self.prepare(Source(text, [], None)).ids
        return max(0, len(ids) - len(self._tokenizer.source_prefix) - 1)

    def _normalised(self, source: Masked, all_literals: bool) -> tuple[Protected, bool]:
        """The source as the model has learned to read it, and whether it was in capitals."""
        clean = clean_source(source.text, self._quotes)
        clean = self._missing.with_plain_signs(clean) if self._missing else clean
        clean = self._tokenizer.normalize(clean)
        recased = self._recase(clean)
        also = numbers_and_codes(recased) if all_literals else []
        if self._missing:
            also += (Literal(*span, "foreign") for span in self._missing.unreadable_words(recased))
        protected = protect(
            source._replace(text=clean),
            self._lexicon,
            recased=recased,
            also=also,
            but={index for start, end, _ in self._terms(recased) for index in range(start, end)},
            without_edges=True,
        )
        return protected, recased != clean and clean.isupper()

    def _in_best_form(self, protected: Protected, may_show: bool) -> Protected:
        """The form in which the model has learned to copy, if that is possible, or else slots."""
        way = self._card.copying
        may_show = may_show and way == "as_written" and has_letters(protected.text)
        if may_show and all(map(self._tokenizer.can_copy, "".join(protected.copied))):
            return protected.as_written()
        with_tokens = protected.with_tokens() if way == "tokens" else None
        return with_tokens or protected.with_slots()

    def _recase(self, text: str) -> str:
        """In its usual letter case, but so that the glossary's terms still match."""
        recased = self._lexicon.recase(text)
        for start, end, _ in self._terms(text) if recased != text else ():
            written = text[start:end]
            spelling = next(filter(self._terms, [recased[start:end], written.title()]), written)
            if len(spelling) == len(written):
                recased = recased[:start] + spelling + recased[end:]
        return recased

    def _is_translatable(self, text: str, terms: list[TermMatch]) -> bool:
        """False for "---" or "12:30", of which a model would make words."""
        return has_letters(text) or bool(terms) or (bool(text) and self._card.letterless_sources)

    def _terms(self, text: str, gaps: Iterable[int] = ()) -> list[TermMatch]:
        """The glossary's terms in the text. None may reach across a gap that a slot has left."""
        glossary, normalize = self._options.terms, self._tokenizer.normalize
        return [
            TermMatch(start + term.start, start + term.end, tuple(map(normalize, term.forms)))
            for start, end in pairwise([0, *gaps, len(text)])
            for term in (glossary.find(text[start:end]) if glossary else ())
        ]
