"""Running one model, or an ensemble, on torch: searching, scoring and attention maps."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mtrain.config.schema import Hardware
from mtrain.devices import MAX_WORKERS, Workers, choose_device, count_threads
from mtrain.engines.batching import Batch, Batcher
from mtrain.engines.engine import IdPair, SearchOptions, padded_length
from mtrain.engines.finding import FoundModel
from mtrain.model.attention import Attention, attention_weights
from mtrain.model.cache import ROUND_KEYS, KeyValueCache
from mtrain.model.packing import pack
from mtrain.model.transformer import Transformer
from mtrain.search.beam import CandidateSelector, Sampler, beam_search, most_probable
from mtrain.search.constraints import ConstraintSelector
from mtrain.search.hypotheses import Hypothesis, Request, SpecialTokens
from mtrain.search.whole_characters import with_whole_characters
from mtrain.storage.models import TrainedModel
from mtrain.text.tokenizer import Ids, Tokenizer, start_tokens

Item = TypeVar("Item")
Result = TypeVar("Result")

LOGIT_ROWS = 512  # tokens whose distribution over the vocabulary is held at once in scoring
MAX_LABELS = 200  # in an attention map; more can't be read, and would be computed in tiles


class TorchEngine:
    def __init__(self, models: Sequence[TrainedModel], threads: int) -> None:
        self.card, self.tokenizer, first, _ = models[0]
        self._transformers, self._device = [each.transformer for each in models], first.device
        self._batcher = Batcher(self.card.model, on_gpu=self._device.type == "cuda")
        # By the number of batches: a single batch gets one worker with all the cores.
        self._workers = [Workers(self._device, threads, n) for n in range(1, MAX_WORKERS + 1)]

    @classmethod
    def load(cls, found: Sequence[FoundModel], hardware: Hardware) -> "TorchEngine":
        device = choose_device(hardware.device)
        models = [each.load() for each in found]
        for each in models:
            each.transformer.to(device)
        return cls(models, count_threads(hardware.threads))

    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        sizes = [options.beam * len(each.source) for each in requests]
        return self._in_batches(
            lambda batch: self._search(batch, options), requests, sizes, options.batch_size
        )

    def log_probs(self, pairs: Sequence[IdPair], batch_size: int) -> list[list[float]]:
        sizes = [padded_length(pair) for pair in pairs]
        return self._in_batches(self._log_probs, pairs, sizes, batch_size)

    def attention_maps(self, source: Ids, output: Ids) -> dict[str, "AttentionMap"]:
        """The first model's `encoder`, `decoder` and `cross` maps for one translation."""
        return _attention_maps(self._transformers[0], self.tokenizer, source, output)

    def _in_batches(
        self,
        work: Callable[[list[Item]], list[Result]],
        items: Sequence[Item],
        sizes: list[int],
        batch_size: int,
    ) -> list[Result]:
        def run(batches: list[Batch]) -> dict[int, Result]:
            workers = self._workers[min(len(batches), MAX_WORKERS) - 1]
            results = workers.map(lambda batch: work([items[place] for place in batch]), batches)
            return dict(zip(chain(*batches), chain(*results), strict=True))

        found = self._batcher.run(run, sizes, batch_size)
        return [found[place] for place in range(len(items))]

    @torch.inference_mode()
    def _search(self, requests: list[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        select: CandidateSelector = most_probable
        if options.sample:
            select = Sampler([each.seed for each in requests], options.temperature, options.top_p)
        elif any(each.constraints for each in requests):
            select = ConstraintSelector(requests, self.tokenizer)
        decoder = EnsembleDecoder(self._transformers, [each.source for each in requests])
        *given, start = start_tokens(self.tokenizer)
        for token in given:
            decoder.step(torch.full((len(requests), 1), token, device=self._device))
        found = beam_search(
            decoder,
            SpecialTokens(start, self.tokenizer.end, options.banned(self.tokenizer)),
            [each.max_length for each in requests],
            options.beam,
            options.length_penalty,
            self._device,
            select,
        )
        return with_whole_characters(requests, found, self.tokenizer)

    @torch.inference_mode()
    def _log_probs(self, pairs: list[IdPair]) -> list[list[float]]:
        """One full pass, as in training. It does not use the search's cache."""
        start, end = start_tokens(self.tokenizer), self.tokenizer.end
        sources = pack([source for source, _ in pairs], self._device)
        read = pack([start + target for _, target in pairs], self._device)
        outputs = [[*start[1:], *target, end] for _, target in pairs]
        written = pack(outputs, self._device).ids[:, None]

        def of_written(transformer: Transformer) -> torch.Tensor:
            parts = transformer(sources, read).split(LOGIT_ROWS), written.split(LOGIT_ROWS)
            return torch.cat(
                [
                    transformer.logits(states).log_softmax(dim=1).gather(1, ids)[:, 0]
                    for states, ids in zip(*parts, strict=True)
                ]
            )

        values = mean_probability([of_written(each) for each in self._transformers]).cpu()
        return [each[len(start) - 1 :].tolist() for each in values.split(list(map(len, outputs)))]


class CachedDecoder:
    """Decodes a batch of sources one token at a time."""

    def __init__(self, transformer: Transformer, sources: Sequence[list[int]]) -> None:
        self._transformer = transformer
        self._memory = transformer.encode(pack(sources, transformer.device, ROUND_KEYS))
        self._cache = KeyValueCache(self._memory)

    def step(self, ids: Tensor) -> Tensor:
        states = self._transformer.step(ids, self._memory, self._cache)
        logits = self._transformer.logits(states)
        return torch.log_softmax(logits, dim=1, out=logits).unflatten(0, ids.shape)

    def reorder(self, sentences: Tensor, parents: Tensor) -> None:
        self._cache.reorder(sentences, parents)
        self._memory = self._memory.select(sentences)


class EnsembleDecoder:
    """Several models that read the same tokens."""

    def __init__(self, transformers: Sequence[Transformer], sources: Sequence[list[int]]) -> None:
        self._members = [CachedDecoder(each, sources) for each in transformers]

    def step(self, ids: Tensor) -> Tensor:
        return mean_probability([member.step(ids) for member in self._members])

    def reorder(self, sentences: Tensor, parents: Tensor) -> None:
        for member in self._members:
            member.reorder(sentences, parents)


def mean_probability(log_probs: list[Tensor]) -> Tensor:
    """log of the mean of the models' probabilities."""
    if len(log_probs) == 1:
        return log_probs[0]
    return torch.stack(log_probs).logsumexp(dim=0).sub_(math.log(len(log_probs)))


@dataclass(frozen=True)
class AttentionMap:
    queries: list[str]
    keys: list[str]
    weights: NDArray[np.float32]  # [layers, queries, keys], the mean over the heads


@torch.inference_mode()
def _attention_maps(
    transformer: Transformer, tokenizer: Tokenizer, source: Ids, output: Ids
) -> dict[str, AttentionMap]:
    output = [*tokenizer.target_prefix, *output]
    read = [tokenizer.start, *output[:MAX_LABELS]]
    layers = defaultdict(list)

    def record(kind: str, _module: Attention, inputs: tuple[Any, ...]) -> None:
        query, key, _value, mask, causal = inputs
        layers[kind].append(attention_weights(query, key, mask, causal)[0].mean(dim=0))

    hooks = [
        module.register_forward_pre_hook(
            partial(record, "cross" if "cross" in name else name.split(".")[0])
        )
        for name, module in transformer.named_modules()
        if isinstance(module, Attention)
    ]
    try:
        transformer(*(pack([ids], transformer.device) for ids in (source, read)))
    finally:
        for hook in hooks:
            hook.remove()

    # Cross-attention's rows are named after the subword that each step writes, as is customary.
    written = [*output, tokenizer.end][: len(read)]
    axes = {"encoder": (source, source), "decoder": (read, read), "cross": (written, source)}
    labels = list(map(readable, tokenizer.vocabulary()))
    return {
        kind: AttentionMap(
            [labels[token] for token in queries],
            [labels[token] for token in keys],
            torch.stack(layers[kind]).cpu().numpy(),
        )
        for kind, (queries, keys) in axes.items()
    }


def readable(piece: str) -> str:
    """A token's name, with an ASCII byte as its character: `$` for `<0x24>`."""
    return re.sub(r"^<0x([2-7][0-9A-F])>$", lambda byte: chr(int(byte[1], 16)), piece)
