"""From text to text: split into segments, search, restore what is copied, join, and check."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, repeat
from statistics import fmean
from typing import NamedTuple

from mtrain.alignment.stems import Floats
from mtrain.alignment.table import WordTable
from mtrain.checks.checked_pair import SHOWN
from mtrain.checks.problems import LOW_QUALITY, Checker, Problem
from mtrain.config.schema import MAX_SUBWORDS
from mtrain.copying.placeholders import mask
from mtrain.engines.engine import Engine, towards
from mtrain.engines.loading import ModelSpec, load_engine
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent
from mtrain.search.hypotheses import normalised
from mtrain.storage.cards import ModelCard
from mtrain.storage.word_tables import read_tables
from mtrain.text.replacing import replacer_for
from mtrain.translation.finishing import Finisher
from mtrain.translation.options import PipelineOptions
from mtrain.translation.preparation import Preparer, Segment
from mtrain.translation.quality import APPROVED, Estimator, Rating
from mtrain.translation.segments import Source, SplitUnit, Unit, find_label, respelled, split_unit
from mtrain.translation.selection import Selection, Selector
from mtrain.translation.signals import signals_of
from mtrain.translation.translations import NBest, Translation, join, ranks_of
from mtrain.translation.unsure_words import Words, least_sure, word_probabilities

UNITS_AT_ONCE = 512  # between two progress events
CHECKED_IF_APPROVED = ("placeholder", "term")  # all else was the translator's choice


class TranslatedSegment(NamedTuple):
    segment: Segment
    n_best: NBest
    signals: tuple[Floats, ...] | None = None  # its row of `Signals`, if there is a word table
    rating: Rating | None = None
    words: Words = ()  # of the best translation, if the options ask for unsure ones
    others: Sequence["TranslatedSegment"] = ()  # one for each later translation, with `reviews_all`


class LoadedModel(NamedTuple):
    """All that its directions need. Its folder may then change, or go."""

    engine: Engine
    tables: Sequence[WordTable]

    @classmethod
    def of(cls, spec: ModelSpec) -> "LoadedModel":
        tables = read_tables(spec.models[0].folder, spec.card)
        return cls(load_engine(spec), tables)

    def pipeline(self, card: ModelCard) -> "Pipeline":
        table = self.tables[card.estimate.table] if card.estimate else None
        return Pipeline(towards(self.engine, card), table)


class Pipeline:
    def __init__(self, engine: Engine, table: WordTable | None = None) -> None:
        """Without a word table, the translations get no quality."""
        self.engine, self.table = engine, table
        self._estimate = engine.card.estimate if table else None
        self._estimator = self._estimate and Estimator(self._estimate.regressions)

    @staticmethod
    def load(spec: ModelSpec) -> "Pipeline":
        return LoadedModel.of(spec).pipeline(spec.card)

    def translate(self, units: Sequence[Unit], options: PipelineOptions) -> list[Translation]:
        return [whole for whole, _ in self.translate_by_segment(units, options)]

    def translate_by_segment(
        self, units: Sequence[Unit], options: PipelineOptions
    ) -> list[tuple[Translation, list[TranslatedSegment]]]:
        """The three steps below. A server calls them itself, to pause between sentences."""
        split = [self.split(unit, options) for unit in units]
        sources = [source for each in split for source in each.sources]
        pairs = list(zip(units, split, strict=True))
        places = [(unit.line, n) for unit, each in pairs for n in range(len(each.sources))]
        checker = Checker(self.engine.card.languages, self.engine.card.profile)
        done = iter(self.translate_sources(sources, places, options, checker))
        by_unit = (list(islice(done, len(each.sources))) for each in split)
        return [
            (self.assemble(unit, each, own, options, checker), own)
            for (unit, each), own in zip(pairs, by_unit, strict=True)
        ]

    def split(
        self, unit: Unit, options: PipelineOptions, checkpoint: Callable[[], object] = lambda: None
    ) -> SplitUnit:
        """`checkpoint` is called before each slow step, and may raise to stop the work."""
        length = Preparer(self.engine, options).count_subwords
        label = find_label(unit, options)
        split = split_unit(unit.plain(label), self.engine, options, length, checkpoint)
        return split._replace(label=label)

    def translate_sources(
        self,
        sources: Sequence[Source],
        places: Sequence[tuple[int, int]],
        options: PipelineOptions,
        checker: Checker,
    ) -> list[TranslatedSegment]:
        """Only this step runs the model. A source's place is its unit's line, and its index."""
        selector = Selector(self.engine, self.table, options, checker)
        selected = selector.sample(sources, places) if options.sample else selector.search(sources)
        finished = Finisher(self.engine, self.table, options).finish(selected)
        if not options.reviews_all:
            return self._reviewed(selected, finished, options)
        # Each later translation is reviewed as if the search had chosen it.
        as_chosen = [
            (selection._replace(hypotheses=[each.part.output]), [each])
            for selection, n_best in zip(selected, finished, strict=True)
            for each in n_best[1:]
            if each.part
        ]
        later, texts = [x for x, _ in as_chosen], [x for _, x in as_chosen]
        found = self._reviewed(selected + later, finished + texts, options)
        firsts, others = found[: len(selected)], iter(found[len(selected) :])
        return [x._replace(others=list(islice(others, len(x.n_best) - 1))) for x in firsts]

    def _reviewed(
        self, selected: list[Selection], finished: list[NBest], options: PipelineOptions
    ) -> list[TranslatedSegment]:
        """With the rating and the words of each segment's first translation."""
        signals, ratings = self._rate(selected, finished, options)
        words: Iterable[Words] = repeat(())
        if options.marks_unsure:
            parts = [each[0].part for each in finished]
            words = word_probabilities(parts, self.engine, options.batch_size)
        segments = (each.segment for each in selected)
        return list(map(TranslatedSegment, segments, finished, signals, ratings, words))

    def _rate(
        self, selected: list[Selection], finished: list[NBest], options: PipelineOptions
    ) -> tuple[Iterable[tuple[Floats, ...] | None], Iterable[Rating | None]]:
        """The signals and the rating of each segment."""
        if not self.table:
            return repeat(None), repeat(None)
        texts = [each[0].text for each in finished]
        signals = signals_of(selected, texts, self.table, self.engine, options.length_penalty)
        ratings = self._estimator.rate(signals) if self._estimator else repeat(None)
        return zip(*signals, strict=True), ratings

    def assemble(
        self,
        unit: Unit,
        split: SplitUnit,
        done: Sequence[TranslatedSegment],
        options: PipelineOptions,
        checker: Checker,
    ) -> Translation:
        """Join the translations of a unit's sources, and check the whole."""
        separator = self.engine.card.profile.target.separator
        joined = join(split, [each.n_best for each in done], separator, options)
        segments = [each.segment for each in done]
        source = respelled(unit.plain(split.label), options)
        problems = self._problems(joined, source, segments, options, checker)
        unsure = least_sure((word for each in done for word in each.words), joined.text)
        checked = replace(joined, problems=problems, unsure_words=unsure)
        if split.label:
            checked = checked.as_label(split.label, self.engine.card.target_lang)
        if not (self._estimate and done):
            return checked
        return _with_quality(checked, _rating_of(done), self._estimate.low_quality, options)

    def translate_with_progress(
        self,
        units: Sequence[Unit],
        options: PipelineOptions,
        stage: str,
        on_event: ProgressListener,
    ) -> list[Translation]:
        """For many units. The translations come without their tokens, which take much memory."""
        found: list[Translation] = []
        while len(found) < len(units):
            if found:
                on_event(StageEvent(stage, len(found), len(units), "lines"))
            some = self.translate(units[len(found) : len(found) + UNITS_AT_ONCE], options)
            found += (replace(each, parts=[]) for each in some)
        return found

    def score(
        self, pairs: Sequence[tuple[str, str]], options: PipelineOptions, first_line: int = 1
    ) -> list[float]:
        """The score that the search would give each translation, and 0 for two blank sides."""
        tokenizer, clean = self.engine.tokenizer, self.engine.card.clean
        in_source = replacer_for(options.replacements)
        in_target = replacer_for(self.engine.card.target_replacements)
        sources = tokenizer.encode_source(clean(in_source(source)) for source, _ in pairs)
        targets = (tokenizer.encode(in_target(target)) for _, target in pairs)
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

    def _problems(
        self,
        translation: Translation,
        unit: Unit,
        segments: list[Segment],
        options: PipelineOptions,
        checker: Checker,
    ) -> list[Problem]:
        """`evaluate` runs the same checks on any file."""
        text, problems = translation.text, []
        if translation.origin != "copy":
            terms = [term.forms for segment in segments for term in segment.terms]
            if translation.origin == "memory" and options.terms:
                terms = [x.forms for x in options.terms.find(mask(unit.text, unit.markup).text)]
            problems = checker.problems(unit.text, text, unit.markup, terms)
        matches = [x.source.match for x in segments if x.source.match]
        if translation.origin == "memory" and all(x.is_exact and not x.is_own for x in matches):
            problems = [each for each in problems if each.kind in CHECKED_IF_APPROVED]
        # Only here is it known why a text is short or the same as its source, and what it lost.
        known = [Problem("untranslated", x.source.masked[:SHOWN]) for x in segments if x.is_unknown]
        known += [
            Problem("cut_off", text[-SHOWN:]) for x in translation.parts if not x.output.ended
        ]
        known += [Problem("placeholder", x) for part in translation.parts for x in part.invented]
        known += [Problem("name", x) for each in segments for x in each.lost_names(text)]
        for problem in known:
            if all(problem.kind != each.kind for each in problems):
                problems.append(problem)
        kept = dict.fromkeys(word for each in segments for word in each.unknown_words)
        return problems + [Problem("untranslated", word) for word in kept]


def later_alternatives(
    done: Sequence[TranslatedSegment], options: PipelineOptions
) -> Iterator[list[TranslatedSegment]]:
    """With `reviews_all`, the segments from which each alternative but the first is assembled."""
    for ranks in ranks_of([x.n_best for x in done], options)[1:] if options.reviews_all else ():
        yield [[x, *x.others][rank] for x, rank in zip(done, ranks, strict=True)]


def weight_of(segment: Segment) -> int:
    """In the quality of its unit."""
    source = segment.source
    return 1 + len(source.reused or source.text)


def _with_quality(
    translation: Translation, rating: Rating, low: float, options: PipelineOptions
) -> Translation:
    """Under `low`, it gets a warning."""
    problems, of_words = list(translation.problems), round(rating.of_words, 1)
    quality = of_words if options.rates_words_only else round(rating.quality, 1)
    if any(each.kind == "placeholder" for each in problems):  # its program would fail
        quality = min(quality, low - 1)
    if min(quality, of_words) < low:
        problems.append(Problem(LOW_QUALITY, translation.text[:SHOWN]))
    return replace(
        translation,
        problems=problems,
        quality=quality,
        unlikeness=rating.unlikeness,
        is_held_back=quality < (options.min_quality or 0),
    )


def _rating_of(segments: Sequence[TranslatedSegment]) -> Rating:
    def of(segment: Segment, rating: Rating | None) -> Rating:
        assert rating
        return APPROVED if (match := segment.source.match) and match.is_approved else rating

    ratings = [of(each.segment, each.rating) for each in segments]
    if len(ratings) == 1:
        return ratings[0]
    quality, of_words, unlikeness = zip(*ratings, strict=True)
    sources = [each.segment.source for each in segments]
    sizes, in_words = [weight_of(x.segment) for x in segments], [1 + len(x.masked) for x in sources]
    return Rating(fmean(quality, sizes), fmean(of_words, in_words), fmean(unlikeness, sizes))
