"""Running one model, or an ensemble, on torch."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

import torch

from mtrain.config.schema import Hardware
from mtrain.devices import Workers, choose_device, count_threads
from mtrain.model.packing import pack
from mtrain.model.transformer import Transformer
from mtrain.search.beam import Chooser, beam_search, most_probable
from mtrain.search.hypotheses import Hypothesis, Request, Symbols
from mtrain.search.sampling import Sampler
from mtrain.search.terms import TermChooser
from mtrain.storage.model_folder import TrainedModel, load_model
from mtrain.text.spelling import Speller
from mtrain.translation.decoder import EnsembleDecoder, mean_probability
from mtrain.translation.engine import IdPair, batches
from mtrain.translation.options import Options

Item = TypeVar("Item")
Result = TypeVar("Result")

LOGIT_ROWS = 512  # tokens whose distribution over the vocabulary is held at once in scoring


class TorchEngine:
    def __init__(self, models: Sequence[TrainedModel], threads: int) -> None:
        self.model = models[0]
        self._transformers = [each.transformer for each in models]
        self._threads = threads
        self._device = self.model.transformer.embedding.device
        tokenizer = self.model.tokenizer
        self._symbols = Symbols(tokenizer.start, tokenizer.end, tokenizer.unprintable_ids())
        self._speller = Speller(tokenizer)

    @classmethod
    def load(cls, folders: Sequence[Path], hardware: Hardware) -> "TorchEngine":
        device = choose_device(hardware.device)
        return cls([load_model(each, device) for each in folders], count_threads(hardware.threads))

    def search(self, requests: Sequence[Request], options: Options) -> list[list[Hypothesis]]:
        sizes = [options.beam * len(each.source) for each in requests]
        return self._in_batches(
            lambda batch: self._search(batch, options), requests, sizes, options.batch_size
        )

    def log_probs(self, pairs: Sequence[IdPair], batch_size: int) -> list[list[float]]:
        sizes = [max(map(len, pair)) + 1 for pair in pairs]
        return self._in_batches(self._log_probs, pairs, sizes, batch_size)

    def _in_batches(
        self,
        work: Callable[[list[Item]], list[Result]],
        items: Sequence[Item],
        sizes: list[int],
        batch_size: int,
    ) -> list[Result]:
        places = list(batches(sizes, batch_size))
        with Workers(self._device, self._threads, at_most=max(1, len(places))) as workers:
            results = workers.map(lambda batch: work([items[place] for place in batch]), places)
        found = dict(zip(chain(*places), chain(*results), strict=True))
        return [found[place] for place in range(len(items))]

    @torch.inference_mode()
    def _search(self, requests: list[Request], options: Options) -> list[list[Hypothesis]]:
        choose: Chooser = most_probable
        if options.sample:
            choose = Sampler([each.seed for each in requests], options.temperature, options.top_p)
        elif any(each.required for each in requests):
            choose = TermChooser(requests, self._speller, self._symbols.end)
        return beam_search(
            EnsembleDecoder(self._transformers, [each.source for each in requests]),
            self._symbols,
            [each.limit for each in requests],
            options.beam,
            options.length_penalty,
            self._device,
            choose,
        )

    @torch.inference_mode()
    def _log_probs(self, pairs: list[IdPair]) -> list[list[float]]:
        """A full pass, as in training, and so independent of the search's cached steps."""
        start, end = self._symbols.start, self._symbols.end
        sources = pack([[*source, end] for source, _ in pairs], self._device)
        read = pack([[start, *target] for _, target in pairs], self._device)
        written = pack([[*target, end] for _, target in pairs], self._device).ids[:, None]

        def of_written(transformer: Transformer) -> torch.Tensor:
            parts = transformer(sources, read).split(LOGIT_ROWS), written.split(LOGIT_ROWS)
            return torch.cat(
                [
                    transformer.logits(states).log_softmax(dim=1).gather(1, ids)[:, 0]
                    for states, ids in zip(*parts, strict=True)
                ]
            )

        values = mean_probability([of_written(each) for each in self._transformers]).cpu()
        return [each.tolist() for each in values.split([len(target) + 1 for _, target in pairs])]
