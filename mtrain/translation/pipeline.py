"""The way from lines to lines: segments, ids, batches, hypotheses, text."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch

from mtrain.config.schema import MAX_SUBWORDS, DecodeConfig, Hardware
from mtrain.devices import Workers, choose_device, count_threads
from mtrain.languages import sentence_separator
from mtrain.search.beam import Hypothesis, Symbols, beam_search
from mtrain.storage.model_card import find_model
from mtrain.storage.model_folder import TrainedModel, load_model
from mtrain.text.segments import cut_to_fit, split_sentences
from mtrain.translation.decoder import CachedDecoder

log = logging.getLogger(__name__)

LONG_SENTENCE = 64  # subwords; no shorter line is split, whatever the model learned from
BATCH_SUBWORDS = 16_384  # source subwords times the beam; this bounds a batch's memory


class Part(NamedTuple):
    """A segment of a line, and what the search made of it."""

    source: list[int]
    output: Hypothesis


@dataclass(frozen=True)
class Translation:
    text: str
    parts: list[Part]  # none for a blank line, and several for one that was split

    @property
    def score(self) -> float:
        return fmean(part.output.score for part in self.parts) if self.parts else 0.0

    @property
    def was_split(self) -> bool:
        return len(self.parts) > 1

    @property
    def cut_off(self) -> bool:
        return not all(part.output.ended for part in self.parts)


class Pipeline:
    def __init__(self, model: TrainedModel, threads: int) -> None:
        self.model = model
        self._threads = threads
        self._device = model.transformer.embedding.device
        tokenizer = model.tokenizer
        self._symbols = Symbols(tokenizer.start, tokenizer.end, tokenizer.unprintable_ids())

    @classmethod
    def load(cls, ckpt: Path, hardware: Hardware) -> "Pipeline":
        model = load_model(find_model(ckpt), choose_device(hardware.device))
        return cls(model, count_threads(hardware.threads))

    def translate(self, lines: Sequence[str], options: DecodeConfig) -> list[Translation]:
        segments = [self._segments(line) for line in lines]
        sources = [[*ids, self._symbols.end] for line in segments for ids in line]
        hypotheses = iter(self._search_all(sources, options))
        return [self._join([Part(ids, next(hypotheses)) for ids in line]) for line in segments]

    def _segments(self, line: str) -> list[list[int]]:
        """No segment for a blank line, and several for one well past the training sources."""
        encode, card = self.model.tokenizer.encode, self.model.card
        ids = encode(line)
        if len(ids) <= max(LONG_SENTENCE, 1.25 * card.long_source):
            return [ids] if ids else []
        # A model that learned from sentences drops all but the first; one that learned from
        # documents should get as much context as it can take.
        texts = split_sentences(line) if card.median_source <= LONG_SENTENCE else [line]

        def fits(text: str) -> bool:
            return len(encode(text)) <= max(card.long_source, 16)

        return [encode(part) for text in texts for part in cut_to_fit(text, fits)]

    def _search_all(self, sources: list[list[int]], options: DecodeConfig) -> list[Hypothesis]:
        order = sorted(range(len(sources)), key=lambda index: -len(sources[index]))
        batches = list(_batches([sources[index] for index in order], options))
        with Workers(self._device, self._threads, at_most=max(1, len(batches))) as workers:
            results = workers.map(lambda batch: self._search(batch, options), batches)
        found = dict(zip(order, chain.from_iterable(results), strict=True))
        return [found[index] for index in range(len(sources))]

    @torch.inference_mode()
    def _search(self, sources: list[list[int]], options: DecodeConfig) -> list[Hypothesis]:
        limits = [options.max_length or self._length_limit(len(ids)) for ids in sources]
        decoder = CachedDecoder(self.model.transformer, sources)
        return beam_search(
            decoder, self._symbols, limits, options.beam, options.length_penalty, self._device
        )

    def _length_limit(self, source_length: int) -> int:
        card = self.model.card
        expected = min(source_length * max(1, card.length_ratio), card.longest_target)
        return min(math.ceil(2 * expected) + 10, MAX_SUBWORDS)

    def _join(self, parts: list[Part]) -> Translation:
        texts = [self.model.tokenizer.decode(part.output.ids) for part in parts]
        separator = sentence_separator(self.model.card.target_lang)
        return Translation(separator.join(filter(None, texts)), parts)


def _batches(longest_first: list[list[int]], options: DecodeConfig) -> Iterator[list[list[int]]]:
    start = 0
    while start < len(longest_first):
        room = BATCH_SUBWORDS // (options.beam * len(longest_first[start]))
        size = max(1, min(options.batch_size, room))
        yield longest_first[start : start + size]
        start += size


def warn_about(translations: Sequence[Translation], first_line: int = 1) -> None:
    """Say which lines were split and which were cut off."""
    numbered = list(enumerate(translations, first_line))
    if split := [number for number, each in numbered if each.was_split]:
        log.warning(
            f"{_name_lines(split)}: much longer than the model's training sources, so split, "
            "translated in parts and joined."
        )
    if cut := [number for number, each in numbered if each.cut_off]:
        log.warning(
            f"{_name_lines(cut)}: the translation was cut off at the length limit. --max-length "
            "sets it."
        )


def _name_lines(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 10} more" if len(numbers) > 10 else ""
    return f"{'Lines' if len(numbers) > 1 else 'Line'} {', '.join(map(str, numbers[:10]))}{more}"
