"""Preparing a source for the model: normalising it, and protecting what must be copied."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from mtrain.copying.edges import inside_edges
from mtrain.copying.finder import Literal, finder_for, joined, numbers_and_codes
from mtrain.copying.lexicon import guess_lexicon, guess_plain_forms
from mtrain.copying.literals import has_name
from mtrain.copying.placeholders import Masked
from mtrain.copying.protection import Protected, protect
from mtrain.copying.recasing import is_in_capitals, recase
from mtrain.copying.unknown_words import unknown_words_for
from mtrain.engines.engine import Engine
from mtrain.memory.hints import hint
from mtrain.memory.matches import MemoryMatch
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
    is_unknown: bool = False  # it is copied whole, because the model knows none of its words
    names: Sequence[str] = ()  # that the model reads as they are, and should write again
    unknown_words: Sequence[str] = ()  # that are copied, for want of a translation
    lost: Sequence[str] = ()  # the literals that an earlier search has lost

    def lost_names(self, translation: str) -> list[str]:
        return [name for name in self.names if not has_name(name, translation)]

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
        self._forms = learned.plain_forms if learned else guess_plain_forms(engine.tokenizer)
        self._writing = engine.card.profile.source
        self._finder = finder_for(self._lexicon, self._writing)
        self._unknown = unknown_words_for(self._lexicon, self._writing)
        is_needed = engine.tokenizer.lacks_characters and not options.raw
        self._missing = missing_characters(engine.tokenizer) if is_needed else None

    def prepare(self, source: Source, lost: Sequence[str] = (), fallback: bool = False) -> Segment:
        """With `fallback`, what must be copied is taken out, and gets no reserved token."""
        if source.reused or not self._is_translatable(source.masked, self._terms(source.masked)):
            return Segment(source)
        masked = Masked(source.masked, source.placeholders, source.markup)
        if self._options.raw or self._card.letterless_sources:
            segment = Segment(source, protect(masked, finder=None))
        else:
            segment = self._normalised(source, masked, lost)
        protected = segment.protected
        has_hint = self._reads(source.match)
        if protected.copied and fallback:
            protected = protected.with_slots()
        elif protected.copied:
            # Not if the translation is put in capitals afterwards, or if the model has just failed.
            may_show = not (segment.is_in_capitals or lost)
            protected = self._in_best_form(protected, may_show, has_hint)

        text = protected.text
        terms = self._terms(text, [slot.place for slot in protected.slots])
        if not self._is_translatable(text, terms):
            return Segment(source, is_unknown=protected.has_unknown_word)
        read = self._missing.readable(text) if self._missing else text
        (ids,) = self._tokenizer.encode_source([read])
        near_match = []
        if source.match and has_hint:
            near_match = hint(*source.match[:2], source.text, protected.tokens, self._tokenizer)
        return segment._replace(protected=protected, ids=ids, hint=near_match, terms=terms)

    def count_subwords(self, text: str) -> int:
        """Of all that the model would read of a text, which is recased and has reserved tokens."""
        ids = self.prepare(Source(text, [], None)).ids
        return max(0, len(ids) - len(self._tokenizer.source_prefix) - 1)

    def _normalised(self, source: Source, masked: Masked, lost: Sequence[str]) -> Segment:
        """The source as the model has learned to read it."""
        uses, whole = self._options.uses, self._cleaned(masked.text)
        start, end = 0, len(whole)
        if uses("edges"):
            start, end = inside_edges(whole, self._lexicon.edges, self._writing)
        if end - start < len(whole) and any(
            term.start < start or term.end > end for term in self._terms(whole)
        ):
            start, end = 0, len(whole)  # a term includes the edge
        clean = whole[start:end]
        has_capitals = is_in_capitals(clean)
        text = self._recase(clean) if uses("capitals" if has_capitals else "title_case") else clean
        terms = {index for first, last, _ in self._terms(text) for index in range(first, last)}
        found = self._finder.possible_names(text, terms) if uses("names") else []
        names = dict.fromkeys(text[each.start : each.end] for each in found)
        # A common name may be an ordinary phrase, so its loss is only reported.
        also = [x for x in found if x.kind != "common_name" and text[x.start : x.end] in lost]
        if any(each not in names for each in lost):
            also += numbers_and_codes(text, self._writing)
        if self._missing:
            also += (Literal(*span, "foreign") for span in self._missing.unreadable_words(text))
        unknown = self._unknown_words(masked._replace(text=text), terms, source.match)
        protected = protect(
            masked._replace(text=clean),
            self._finder if uses("copying") else None,
            recased=text,
            also=also + unknown,
            but=terms,
            without_edges=uses("edges"),
        )
        kept = (clean[each.start : each.end] for each in unknown)
        before, after = protected.edges
        written = masked.text if len(masked.text) == len(whole) else whole  # with its own quotes
        return Segment(
            source,
            protected._replace(edges=(written[:start] + before, after + written[end:])),
            is_in_capitals=text != clean and has_capitals,
            names=[name for name in names if name in protected.text],
            unknown_words=[word for word in kept if word in protected.copied],
            lost=lost,
        )

    def _unknown_words(
        self, source: Masked, terms: set[int], match: MemoryMatch | None
    ) -> list[Literal]:
        """Only a model that places reserved tokens gets help, and a near match may have them."""
        is_used = self._card.copying == "tokens" and self._options.uses("unknown_words")
        if not (is_used and self._lexicon.stems) or self._reads(match):
            return []
        if not (found := self._unknown.find(source)):
            return []
        # A name or a foreign word is copied anyway, and is right as it is.
        names = self._finder.find(source.text) if self._options.uses("copying") else []
        taken = {index for start, end, _ in names for index in range(start, end)}
        return joined(found, source.text, terms | taken)

    def _reads(self, match: MemoryMatch | None) -> bool:
        return match is not None and self._card.reads_match(match.similarity)

    def _cleaned(self, text: str) -> str:
        if self._options.uses("normalising"):
            text = clean_source(text, self._forms)
        text = self._missing.with_plain_signs(text) if self._missing else text
        return self._tokenizer.normalize(text)

    def _in_best_form(self, protected: Protected, may_show: bool, has_hint: bool) -> Protected:
        """The form in which the model has learned to copy, if that is possible, or else slots."""
        way = self._card.copying
        # A model without tokens has read its corpus's literals as they are, so it gets a first try.
        can_copy = way == "as_written" or (way == "insertion" and not protected.placeholders)
        may_show = may_show and can_copy and has_letters(protected.text)
        may_show = may_show and not protected.marks_words  # T5 would copy them with their tags
        if may_show and all(map(self._tokenizer.can_copy, "".join(protected.copied))):
            return protected.as_written()
        if way != "tokens":
            return protected.with_slots()
        # A near match shows the model where tags go, if they are tokens in both texts.
        with_tokens = protected.with_tokens() if has_hint else protected.with_slots_for_tags()
        return with_tokens or protected.with_slots()

    def _recase(self, text: str) -> str:
        """In its usual letter case, but so that the glossary's terms still match."""
        recased = recase(text, self._lexicon, self._writing)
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
