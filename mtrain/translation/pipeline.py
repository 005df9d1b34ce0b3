"""From text to text: split into segments, search, restore what is copied, join, and check."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from mtrain.config.schema import MAX_SUBWORDS
from mtrain.engines.engine import Engine
from mtrain.engines.loading import ModelSpec, load_engine
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent
from mtrain.search.hypotheses import Hypothesis, distinct, normalised
from mtrain.text import reserved
from mtrain.text.normalize import in_capitals
from mtrain.text.placeholders import mask
from mtrain.text.tokenizer import tidy_spaces
from mtrain.translation import placeholders
from mtrain.translation.alignment import occlusion_saliency
from mtrain.translation.checks import SHOWN, Checker, Problem
from mtrain.translation.options import PipelineOptions
from mtrain.translation.preparation import Segment
from mtrain.translation.results import NBest, Part, SegmentTranslation, Translation, join
from mtrain.translation.segments import Source, SplitUnit, Unit, split_unit
from mtrain.translation.selection import Choice, Selector

UNITS_AT_ONCE = 512  # between two progress events
CHECKED_IF_APPROVED = ("placeholder", "term")  # all else was the translator's choice


class Translated(NamedTuple):
    segment: Segment
    n_best: NBest


class Pipeline:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @staticmethod
    def load(spec: ModelSpec) -> "Pipeline":
        return Pipeline(load_engine(spec))

    def translate(self, units: Sequence[Unit], options: PipelineOptions) -> list[Translation]:
        """The three steps below. A server calls them itself, to pause between sentences."""
        split = [self.split(unit, options) for unit in units]
        sources = [source for each in split for source in each.sources]
        pairs = list(zip(units, split, strict=True))
        places = [(unit.line, n) for unit, each in pairs for n in range(len(each.sources))]
        checker = Checker(self.engine.card.languages)
        done = iter(self.translate_sources(sources, places, options, checker))
        return [
            self.assemble(unit, each, list(islice(done, len(each.sources))), options, checker)
            for unit, each in pairs
        ]

    def split(self, unit: Unit, options: PipelineOptions) -> SplitUnit:
        return split_unit(unit, self.engine, options)

    def translate_sources(
        self,
        sources: Sequence[Source],
        places: Sequence[tuple[int, int]],
        options: PipelineOptions,
        checker: Checker,
    ) -> list[Translated]:
        """Only this step runs the model. A source's place is its unit's line, and its index."""
        selector = Selector(self.engine, options, checker)
        choices = selector.sample(sources, places) if options.sample else selector.search(sources)
        segments = (choice.segment for choice in choices)
        return list(map(Translated, segments, self._as_text(choices, options)))

    def assemble(
        self,
        unit: Unit,
        split: SplitUnit,
        done: Sequence[Translated],
        options: PipelineOptions,
        checker: Checker,
    ) -> Translation:
        """Join the translations of a unit's sources, and check the whole."""
        joined = join(split, [each.n_best for each in done], self.engine.card.target_lang, options)
        return self._checked(joined, unit, [each.segment for each in done], options, checker)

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
        tokenizer, clean = self.engine.tokenizer, self.engine.card.clean
        sources = tokenizer.encode_source(clean(source) for source, _ in pairs)
        targets = (tokenizer.encode(target) for _, target in pairs)
        encoded = list(zip(sources, targets, strict=True))
        special = len(tokenizer.source_prefix) + 1
        lengths = [max(len(source) - special, len(target)) for source, target in encoded]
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

    def _as_text(self, choices: list[Choice], options: PipelineOptions) -> list[NBest]:
        """Decode each hypothesis, and give it back its letter case and all that is copied."""
        tokenizer, language = self.engine.tokenizer, self.engine.card.target_lang
        wanted = [
            placeholders.occlusion(s, h.ids) for s, each, _ in choices if s.slots for h in each
        ]
        saliencies = iter(occlusion_saliency(wanted, self.engine, options.batch_size))

        def as_text(segment: Segment, hypothesis: Hypothesis) -> SegmentTranslation:
            def finish(text: str) -> str:
                if not segment.shown:
                    text = placeholders.without_invented(text, segment)
                text = in_capitals(text, language) if segment.is_in_capitals else text
                return reserved.restore(text, segment.tokens)

            ids, (before, after) = hypothesis.ids, segment.edges
            if segment.slots:
                text = placeholders.insert_placeholders(
                    segment, ids, next(saliencies), tokenizer, finish
                )
            elif options.raw:
                text = finish(tokenizer.decode(ids))
            else:
                text = finish(placeholders.without_added_stop(tokenizer.decode(ids), segment))
            return SegmentTranslation(
                before + text.strip() + after, Part([*segment.ids, *segment.hint], hypothesis)
            )

        found = [[as_text(s, h) for h in each] or _copy(s) for s, each, _ in choices]
        return found if options.sample else [distinct(each, lambda x: x.text) for each in found]

    def _checked(
        self,
        translation: Translation,
        unit: Unit,
        segments: list[Segment],
        options: PipelineOptions,
        checker: Checker,
    ) -> Translation:
        """The translation with its problems. `evaluate` runs the same checks on any file."""
        text, problems = translation.text, []
        if translation.origin != "copy":
            terms = [term.forms for segment in segments for term in segment.terms]
            if translation.origin == "memory" and options.terms:
                terms = [term.forms for term in options.terms.find(mask(unit.text, unit.markup)[0])]
            problems = checker.problems(unit.text, text, unit.markup, terms)
        if translation.origin == "memory":
            problems = [each for each in problems if each.kind in CHECKED_IF_APPROVED]
        # Only here is it known why a text is short or the same as its source.
        known = [Problem("untranslated", x.source.masked[:SHOWN]) for x in segments if x.is_unknown]
        known += [
            Problem("cut_off", text[-SHOWN:]) for x in translation.parts if not x.output.ended
        ]
        for problem in known:
            if all(problem.kind != each.kind for each in problems):
                problems.append(problem)
        return replace(translation, problems=problems)


def _copy(segment: Segment) -> NBest:
    reused = segment.source.reused
    return [SegmentTranslation(tidy_spaces(reused) if reused else segment.source.text, None)]
