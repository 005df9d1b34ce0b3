"""From text to text: split into segments, search, restore the placeholders, and join."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from mtrain.config.schema import MAX_SUBWORDS
from mtrain.engines.engine import Engine, padded_length
from mtrain.engines.loading import ModelSpec, load_engine
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent
from mtrain.search.hypotheses import Hypothesis, normalised
from mtrain.translation import placeholders
from mtrain.translation.alignment import occlusion_saliency
from mtrain.translation.options import PipelineOptions
from mtrain.translation.results import NBest, Part, SegmentTranslation, Translation, join
from mtrain.translation.segments import Segment, Splitter, Unit
from mtrain.translation.terminology import Searcher

UNITS_AT_ONCE = 512  # between two progress events


class Pipeline:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @staticmethod
    def load(spec: ModelSpec) -> "Pipeline":
        return Pipeline(load_engine(spec))

    def translate(self, units: Sequence[Unit], options: PipelineOptions) -> list[Translation]:
        split = list(map(Splitter(self.engine, options).split, units))
        segments = [segment for each in split for segment in each.segments if segment.ids]
        if options.sample:
            places = [
                (unit.line, index)
                for unit, each in zip(units, split, strict=True)
                for index, segment in enumerate(each.segments)
                if segment.ids
            ]
            found = iter(self._sample(segments, places, options))
        else:
            found = iter(self._search(segments, options))

        def n_best(segment: Segment) -> NBest:
            return next(found) if segment.ids else [SegmentTranslation(segment.original, None)]

        language = self.engine.card.target_lang
        return [join(each, list(map(n_best, each.segments)), language, options) for each in split]

    def translate_with_progress(
        self,
        units: Sequence[Unit],
        options: PipelineOptions,
        stage: str,
        on_event: ProgressListener,
    ) -> list[Translation]:
        found: list[Translation] = []
        while len(found) < len(units):
            if found:
                on_event(StageEvent(stage, len(found), len(units), "lines"))
            found += self.translate(units[len(found) : len(found) + UNITS_AT_ONCE], options)
        return found

    def score(
        self, pairs: Sequence[tuple[str, str]], options: PipelineOptions, first_line: int = 1
    ) -> list[float]:
        """The score that the search would give each translation, and 0 for two blank sides."""
        tokenizer = self.engine.tokenizer
        sources = tokenizer.encode_source(source for source, _ in pairs)
        targets = (ids[:-1] for ids in tokenizer.encode_target(target for _, target in pairs))
        encoded = list(zip(sources, targets, strict=True))
        lengths = [padded_length(pair) - 1 for pair in encoded]  # without the end token
        for number, length in enumerate(lengths, first_line):
            if length > MAX_SUBWORDS:
                raise InputError(
                    f"--score: line {number} has {length:,} subwords on one side, and at most "
                    f"{MAX_SUBWORDS:,} can be scored. Remove the pair, or split it."
                )
        scored = self.engine.log_probs(encoded, options.batch_size)
        return [
            normalised(log_probs, options.length_penalty) if length else 0.0
            for length, log_probs in zip(lengths, scored, strict=True)
        ]

    def _search(self, segments: list[Segment], options: PipelineOptions) -> list[NBest]:
        """A segment with placeholders is searched both without them and with dummy numbers."""
        both = segments + [each.numbered for each in segments if each.numbered]
        found = self._as_text(both, Searcher(self.engine, options).search(both), options)
        plain, numbered = found[: len(segments)], iter(found[len(segments) :])
        for index, segment in enumerate(segments):
            if segment.markup and segment.numbered:
                restored = placeholders.restore_numbered(
                    next(numbered), segment.numbers, segment.original, segment.markup
                )
                plain[index] = placeholders.choose_list(
                    plain[index], restored, options.length_penalty
                )
        return plain

    def _sample(
        self, segments: list[Segment], places: list[tuple[int, int]], options: PipelineOptions
    ) -> list[NBest]:
        """A segment's draws follow from the seed, its line's number and its index in that line."""
        searcher = Searcher(self.engine, options)
        requests = [
            replace(searcher.request(segment), seed=(draw, *place, options.seed))
            for segment, place in zip(segments, places, strict=True)
            for draw in range(options.n_best)
        ]
        drawn = chain.from_iterable(self.engine.search(requests, options.search))
        return self._as_text(
            segments, [[*islice(drawn, options.n_best)] for _ in segments], options
        )

    def _as_text(
        self, segments: list[Segment], found: list[list[Hypothesis]], options: PipelineOptions
    ) -> list[NBest]:
        """Decode each hypothesis, and insert its segment's placeholders."""
        pairs, tokenizer = list(zip(segments, found, strict=True)), self.engine.tokenizer
        wanted = [placeholders.occlusion(s, h.ids) for s, each in pairs if s.slots for h in each]
        saliencies = iter(occlusion_saliency(wanted, self.engine, options.batch_size))

        def as_text(segment: Segment, hypothesis: Hypothesis) -> SegmentTranslation:
            ids = hypothesis.ids
            if segment.slots:
                text = placeholders.insert_placeholders(segment, ids, next(saliencies), tokenizer)
            else:
                text = placeholders.without_invented(tokenizer.decode(ids), segment).strip()
            return SegmentTranslation(text, Part(segment.ids, hypothesis))

        return [[as_text(segment, each) for each in hypotheses] for segment, hypotheses in pairs]
