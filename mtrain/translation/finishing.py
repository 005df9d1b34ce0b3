"""From a hypothesis to its text, with its letter case and all that is copied."""

from collections.abc import Iterator, Sequence

from mtrain.alignment.table import WordTable
from mtrain.copying import reserved
from mtrain.copying.additions import find_invented, without_added_stop, without_invented
from mtrain.copying.placeholders import outside_placeholders
from mtrain.copying.protection import Protected
from mtrain.copying.slots import Slot, reinsert
from mtrain.engines.engine import Engine
from mtrain.pretrained.missing_characters import UNKNOWN, missing_characters
from mtrain.search.hypotheses import Hypothesis, distinct
from mtrain.text.number_formats import misread_numbers, with_numbers_replaced
from mtrain.text.tokenizer import Ids, tidy_spaces, token_texts
from mtrain.text.words import has_letters
from mtrain.translation.options import PipelineOptions
from mtrain.translation.preparation import Segment
from mtrain.translation.saliency import Query, Saliency, is_lone_value, likeliest_cut, saliencies
from mtrain.translation.segments import Source
from mtrain.translation.selection import Selection
from mtrain.translation.translations import NBest, SegmentOutput, SegmentTranslation


class Finisher:
    def __init__(self, engine: Engine, table: WordTable | None, options: PipelineOptions) -> None:
        self._engine, self._table, self._options = engine, table, options
        self._card, self._tokenizer = engine.card, engine.tokenizer
        self._writing = engine.card.profile.target
        self._unknown = "" if options.raw else UNKNOWN
        lexicon = engine.card.lexicon
        self._drops_stops = options.uses("stops") and not (lexicon and lexicon.adds_stops)

    def finish(self, selections: Sequence[Selection]) -> list[NBest]:
        wanted = [
            Query(segment.text, segment.protected.spans, each.ids)
            for segment, hypotheses, *_ in selections
            if segment.protected.slots
            for each in hypotheses
        ]
        measured = saliencies(wanted, self._engine, self._table, self._options.batch_size)
        found = [
            [self._as_text(segment, each, measured) for each in hypotheses] or self._copy(segment)
            for segment, hypotheses, *_ in selections
        ]
        return found if self._options.sample else [distinct(x, lambda x: x.text) for x in found]

    def _as_text(
        self, segment: Segment, hypothesis: Hypothesis, measured: Iterator[Saliency]
    ) -> SegmentTranslation:
        ids, is_raw = hypothesis.ids, self._options.raw
        source, terms = segment.protected, segment.target_terms
        source = source.in_digits_of(self._writing) if source.copied else source

        def restore(text: str) -> str:
            text = without_invented(text, source, terms)
            if self._tokenizer.lacks_characters and not is_raw:
                text = missing_characters(self._tokenizer).restored(text, source.text)
            text = self._writing.upper(text) if segment.is_in_capitals else text
            return reserved.restore(text, source.tokens)

        written = self._tokenizer.decode(ids, self._unknown)
        if source.slots:
            pieces, slots = self._pieces(segment, source, ids, next(measured))
            text = reinsert(list(map(restore, pieces)), slots)
        else:
            text = restore(self._without_stop(written, segment) if self._drops_stops else written)
        before, after = map(self._writing.in_own_digits, source.edges)
        part = SegmentOutput(segment.input, hypothesis, find_invented(written, source, terms))
        text = self._with_own_separators(text.strip(), segment.source)
        return SegmentTranslation(before + text + after, part)

    def _with_own_separators(self, text: str, source: Source) -> str:
        """A copy of English 1,500 would be one and a half in German."""
        if not self._options.uses("copying") or self._card.profile.keeps_separators:
            return text
        if not (numbers := misread_numbers(source.masked, self._card.languages)):
            return text
        return outside_placeholders(
            lambda x: with_numbers_replaced(x, numbers), text, source.markup
        )

    def _pieces(
        self, segment: Segment, source: Protected, ids: Ids, saliency: Saliency
    ) -> tuple[list[str], list[Slot]]:
        """The translation before, between and after the slots, and the slots in their new order."""
        output = token_texts(self._tokenizer, ids, self._unknown)
        # If a slot ends the source, the model must not have ended the sentence.
        if self._drops_stops or source.slots[-1].place == len(source.text):
            written = "".join(output)
            if self._without_stop(written, segment) != written:
                output = _without_last_character(output)
        pieces, slots = source.layout.cut(output, saliency[:, : len(output)], segment.target_terms)
        knows_numbers = self._engine.card.copying == "as_written"  # a small corpus may have none
        if knows_numbers and is_lone_value(slots) and not (self._table or segment.target_terms):
            around = [source.text[start:end] for start, end in source.spans]
            pieces = likeliest_cut(around, pieces, self._engine)
        return pieces, slots

    def _without_stop(self, text: str, segment: Segment) -> str:
        source, terms = segment.protected, segment.target_terms
        return without_added_stop(text, source, terms, self._card.target_lang, self._writing)

    def _copy(self, segment: Segment) -> NBest:
        source = segment.source
        if source.reused:
            return [SegmentTranslation(tidy_spaces(source.reused), None)]
        is_number = self._options.uses("copying") and not has_letters(source.masked)
        masked = self._writing.in_own_digits(source.masked) if is_number else source.masked
        text = self._with_own_separators(source._replace(masked=masked).text, source)
        return [SegmentTranslation(text, None)]


def _without_last_character(tokens: list[str]) -> list[str]:
    """The texts of tokens, of which a character may have taken several."""
    *others, last = tokens
    tokens = [*others, last[:-1]]
    while len(tokens) > 1 and not tokens[-1]:
        tokens.pop()
    return tokens
