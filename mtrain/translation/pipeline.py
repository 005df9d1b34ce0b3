"""The way from lines to lines: segments, ids, hypotheses, text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Generic

from mtrain.config.schema import MAX_SUBWORDS, DecodeConfig, Hardware
from mtrain.engines.engine import Engine, Model, ModelType
from mtrain.engines.loading import ModelChoice, choose_models
from mtrain.errors import InputError
from mtrain.languages import sentence_separator
from mtrain.search.hypotheses import Hypothesis, normalised
from mtrain.text.placeholders import IN_PROSE
from mtrain.translation import placeholders as placing
from mtrain.translation.alignment import dependence
from mtrain.translation.options import TranslateOptions
from mtrain.translation.results import (
    Alternative,
    Part,
    Translation,
    Worded,
    best_picks,
    mean_score,
)
from mtrain.translation.segments import CutLine, Segment, cut_line
from mtrain.translation.terminology import Searcher


class Pipeline(Generic[ModelType]):
    def __init__(self, engine: Engine[ModelType]) -> None:
        self.model = engine.model
        self._engine = engine

    @staticmethod
    def load(models: Path | ModelChoice, hardware: Hardware) -> "Pipeline[Model]":
        choice = choose_models([models]) if isinstance(models, Path) else models
        if choice.engine == "torch":  # each is imported late, so that neither needs the other
            from mtrain.engines.pytorch import TorchEngine

            return Pipeline(TorchEngine.load(choice.folders, hardware))
        from mtrain.engines.ct2 import CTranslate2Engine

        return Pipeline(CTranslate2Engine.load(choice.folders[0], hardware, choice.int8))

    def translate(
        self,
        lines: Sequence[str],
        decode: DecodeConfig,
        first_line: int = 1,
        placeholders: re.Pattern[str] = IN_PROSE,
    ) -> list[Translation]:
        """A line's number seeds its samples. `placeholders` finds them, if they are to be kept."""
        options = TranslateOptions(**dict(decode))  # it may be a model's bare `decode` section
        pattern = placeholders if options.keep_placeholders else None
        cut = [cut_line(line, self.model, options, pattern) for line in lines]
        by_place = {
            (number, place): segment
            for number, line in enumerate(cut, first_line)
            for place, segment in enumerate(line.segments)
            if segment.ids
        }
        segments = list(by_place.values())
        if options.sample:
            drawn = Searcher(self._engine, options).sample(segments, list(by_place))
            worded = iter(self._in_words(segments, drawn, options, pattern))
        else:
            worded = iter(self._search(segments, options, pattern))

        def choices(segment: Segment) -> list[Worded]:
            return next(worded) if segment.ids else [Worded(segment.original, None)]

        return [self._join(line, list(map(choices, line.segments)), options) for line in cut]

    def score(
        self, pairs: Sequence[tuple[str, str]], options: TranslateOptions, first_line: int = 1
    ) -> list[float]:
        """The score that the search would give each translation, and 0 for two blank sides."""
        encode = self.model.tokenizer.encode
        encoded = [(encode(source), encode(target)) for source, target in pairs]
        for number, pair in enumerate(encoded, first_line):
            if (length := max(map(len, pair))) > MAX_SUBWORDS:
                raise InputError(
                    f"--score: line {number} has {length:,} subwords on one side, and at most "
                    f"{MAX_SUBWORDS:,} can be scored. Remove the pair, or split it."
                )
        scored = self._engine.log_probs(encoded, options.batch_size)
        return [
            normalised(log_probs, options.length_penalty) if any(pair) else 0.0
            for pair, log_probs in zip(encoded, scored, strict=True)
        ]

    def _search(
        self, segments: list[Segment], options: TranslateOptions, pattern: re.Pattern[str] | None
    ) -> list[list[Worded]]:
        """Each segment's best translations, from itself or from its numbered twin."""
        both = segments + [each.numbered for each in segments if each.numbered]
        found = Searcher(self._engine, options).search(both)
        worded = self._in_words(both, found, options, pattern)
        numbered = iter(worded[len(segments) :])
        for place, segment in enumerate(segments):
            if pattern and segment.numbered:
                whole = placing.restored(next(numbered), segment.numbers, segment.original, pattern)
                worded[place] = placing.better(worded[place], whole, options.length_penalty)
        return worded[: len(segments)]

    def _in_words(
        self,
        segments: list[Segment],
        found: list[list[Hypothesis]],
        options: TranslateOptions,
        pattern: re.Pattern[str] | None,
    ) -> list[list[Worded]]:
        pairs = list(zip(segments, found, strict=True))
        questions = [placing.question(s, h.ids) for s, each in pairs if s.slots for h in each]
        falls = iter(dependence(questions, self._engine, options.batch_size))

        def text_of(segment: Segment, ids: list[int]) -> str:
            if pattern and segment.slots:
                return placing.place(segment, ids, next(falls), self.model.tokenizer, pattern)
            text = self.model.tokenizer.decode(ids)
            return placing.without_invented(text, segment, pattern).strip() if pattern else text

        return [[Worded(text_of(s, h.ids), Part(s.ids, h)) for h in each] for s, each in pairs]

    def _join(
        self, line: CutLine, choices: list[list[Worded]], options: TranslateOptions
    ) -> Translation:
        """One of each segment's choices makes an alternative."""
        if options.sample:
            draws = range(options.n_best)
            picks = [[each[draw % len(each)] for each in choices] for draw in draws]
        else:
            ranks = best_picks([[one.score for one in each] for each in choices], options.n_best)
            picks = [[each[rank.get(n, 0)] for n, each in enumerate(choices)] for rank in ranks]
        separator = sentence_separator(self.model.card.target_lang)
        parts = [[each.part for each in picked if each.part] for picked in picks]
        texts = [
            "".join(
                ("" if segment.is_glued else separator) + each.text
                for segment, each in zip(line.segments, picked, strict=True)
                if each.text
            ).lstrip(" ")
            for picked in picks
        ]
        alternatives = list(map(Alternative, texts, map(mean_score, parts)))
        return Translation(alternatives, parts[0], line.was_too_long)
