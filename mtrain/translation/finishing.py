"""From a hypothesis to its text, with its letter case and all that is copied."""

from collections.abc import Iterator, Sequence

from mtrain.copying import insertion, reserved
from mtrain.copying.placeholders import reinsert
from mtrain.engines.engine import Engine
from mtrain.pretrained.missing_characters import UNKNOWN, missing_characters
from mtrain.search.hypotheses import Hypothesis, distinct
from mtrain.text.normalize import in_capitals
from mtrain.text.tokenizer import tidy_spaces
from mtrain.translation.options import PipelineOptions
from mtrain.translation.preparation import Segment
from mtrain.translation.saliency import Saliency, occlusion_saliency
from mtrain.translation.selection import Choice
from mtrain.translation.translations import NBest, Part, SegmentTranslation


class Finisher:
    def __init__(self, engine: Engine, options: PipelineOptions) -> None:
        self._engine, self._options = engine, options
        self._card, self._tokenizer = engine.card, engine.tokenizer

    def finish(self, choices: Sequence[Choice]) -> list[NBest]:
        wanted = [insertion.occlusion(s, h.ids) for s, each, _ in choices if s.slots for h in each]
        saliencies = iter(occlusion_saliency(wanted, self._engine, self._options.batch_size))
        found = [
            [self._as_text(segment, each, saliencies) for each in hypotheses] or _copy(segment)
            for segment, hypotheses, _ in choices
        ]
        return found if self._options.sample else [distinct(x, lambda x: x.text) for x in found]

    def _as_text(
        self, segment: Segment, hypothesis: Hypothesis, saliencies: Iterator[Saliency]
    ) -> SegmentTranslation:
        card, ids, is_raw = self._card, hypothesis.ids, self._options.raw
        unknown = "" if is_raw else UNKNOWN

        def restore(text: str) -> str:
            text = insertion.without_invented(text, segment)
            if card.origin and not is_raw:
                text = missing_characters(self._tokenizer).restored(text, segment.text)
            text = in_capitals(text, card.target_lang) if segment.is_in_capitals else text
            return reserved.restore(text, segment.tokens)

        written = self._tokenizer.decode(ids, unknown)
        if segment.slots:
            spelled = [
                unknown.encode() if x == self._tokenizer.unknown else self._tokenizer.token_bytes[x]
                for x in ids
            ]
            pieces = insertion.cut_at_slots(segment, spelled, next(saliencies), card.target_lang)
            text = reinsert(list(map(restore, pieces)), segment.slots)
        elif is_raw or (card.lexicon and card.lexicon.adds_stops):
            text = restore(written)
        else:
            text = restore(insertion.without_added_stop(written, segment, card.target_lang))
        before, after = segment.edges
        part = Part(segment.input, hypothesis, insertion.find_invented(written, segment))
        return SegmentTranslation(before + text.strip() + after, part)


def _copy(segment: Segment) -> NBest:
    reused = segment.source.reused
    return [SegmentTranslation(tidy_spaces(reused) if reused else segment.source.text, None)]
