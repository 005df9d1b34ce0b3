"""The way from lines to lines: segments, ids, batches, hypotheses, text."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean

import torch

from mtrain.config.schema import MAX_SUBWORDS, DecodeConfig, Hardware
from mtrain.devices import Workers, choose_device, count_threads
from mtrain.languages import sentence_separator
from mtrain.search.beam import Hypothesis, Symbols, beam_search
from mtrain.storage.model_card import find_model
from mtrain.storage.model_folder import TrainedModel, load_model
from mtrain.text.segments import split_line
from mtrain.translation.decoder import CachedDecoder

log = logging.getLogger(__name__)

NEVER_SPLIT = 64  # subwords, however short the training sources were
BATCH_SUBWORDS = 16_384  # source subwords times the beam; this bounds a batch's memory


@dataclass(frozen=True)
class Translation:
    text: str
    score: float  # the search's; the mean over the segments of a split line, and 0 for a blank one
    was_split: bool
    cut_off: bool  # by the length limit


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
        return [self._join(list(islice(hypotheses, len(line)))) for line in segments]

    def _segments(self, line: str) -> list[list[int]]:
        """None for a blank line, and several for one well past the longest training source."""
        encode, longest = self.model.tokenizer.encode, self.model.card.longest_source
        ids = encode(line)
        if len(ids) <= max(NEVER_SPLIT, 1.25 * longest):
            return [ids] if ids else []
        parts = split_line(line, fits=lambda text: len(encode(text)) <= max(longest, 16))
        return [encode(part) for part in parts]

    def _search_all(self, sources: list[list[int]], options: DecodeConfig) -> list[Hypothesis]:
        batches: list[list[int]] = []
        room = 0
        for index in sorted(range(len(sources)), key=lambda index: -len(sources[index])):
            if room <= 0:
                batches.append([])
                room = min(
                    options.batch_size, BATCH_SUBWORDS // options.beam // len(sources[index])
                )
            batches[-1].append(index)
            room -= 1

        def search(batch: list[int]) -> dict[int, Hypothesis]:
            found = self._search([sources[index] for index in batch], options)
            return dict(zip(batch, found, strict=True))

        with Workers(self._device, self._threads, at_most=max(1, len(batches))) as workers:
            found = {k: v for batch in workers.map(search, batches) for k, v in batch.items()}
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

    def _join(self, hypotheses: list[Hypothesis]) -> Translation:
        texts = [self.model.tokenizer.decode(each.ids) for each in hypotheses]
        return Translation(
            text=sentence_separator(self.model.card.target_lang).join(filter(None, texts)),
            score=fmean(each.score for each in hypotheses) if hypotheses else 0.0,
            was_split=len(hypotheses) > 1,
            cut_off=not all(each.ended for each in hypotheses),
        )


def warn_about(translations: Sequence[Translation], first_line: int = 1) -> None:
    """Say which lines were split and which were cut off."""
    numbered = list(enumerate(translations, first_line))
    if split := [number for number, each in numbered if each.was_split]:
        log.warning(
            f"{_name_lines(split)}: much longer than the model's training sentences, so split, "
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
