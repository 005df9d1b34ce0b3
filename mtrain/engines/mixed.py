"""The default for a small model on a CPU: CTranslate2, and torch for what that can't do.

torch takes seconds to import, and is no faster even on large batches. Both engines have the same
weights in float32. The size of a job has no say, so a sentence always gets the same engine.
"""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Self

from mtrain.config.schema import Hardware
from mtrain.engines.engine import Engine, IdPair, SearchOptions, padded_length, towards
from mtrain.engines.finding import FoundModel
from mtrain.search.hypotheses import Hypothesis, Request
from mtrain.storage.cards import ModelCard, read_memory
from mtrain.storage.weights import Arrays, read_arrays
from mtrain.system import may_have_gpu
from mtrain.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from mtrain.engines.ct2 import CTranslate2Engine

MAX_PARAMETERS = 30_000_000  # a larger model gains little, and its weights would be held twice
OLDEST_CTRANSLATE2 = 4, 9  # as in the extra; another package may have installed an older one


class MixedEngine:
    def __init__(self, loaded: "_Loaded") -> None:
        self.card, self.tokenizer, self._loaded = loaded.card, loaded.tokenizer, loaded

    @classmethod
    def load(cls, model: FoundModel, hardware: Hardware) -> Self | None:
        """None if torch should do all the work."""
        card, config = model.card, model.card.model
        if card.origin or config.encoder_attention or config.decoder_attention:
            return None
        if hardware.device != "cpu" and (hardware.device != "auto" or may_have_gpu()):
            return None
        if not _can_use_ctranslate2():
            return None
        tokenizer = model.tokenizer()
        if config.count_parameters(tokenizer.size) > MAX_PARAMETERS:
            return None
        if card.own_memory:
            read_memory(model.folder, card.own_memory)  # a damaged folder is refused whole
        weights = read_arrays(model.folder, card, tokenizer.size)
        return cls(_Loaded(card, tokenizer, weights, hardware.threads)) if weights else None

    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        found = self._ctranslate2().search_like_torch(requests, options) if requests else []
        rest = [each for each, hypotheses in zip(requests, found, strict=True) if not hypotheses]
        by_torch = iter(self._torch().search(rest, options) if rest else [])
        return [each or next(by_torch) for each in found]

    def log_probs(self, pairs: Sequence[IdPair], batch_size: int) -> list[list[float]]:
        if not pairs:
            return []
        if (engine := self._ctranslate2()).fits(max(map(padded_length, pairs))):
            return engine.log_probs(pairs, batch_size)
        return self._torch().log_probs(pairs, batch_size)

    def _ctranslate2(self) -> "CTranslate2Engine":
        return towards(self._loaded.ctranslate2, self.card)

    def _torch(self) -> Engine:
        return towards(self._loaded.torch, self.card)


def _can_use_ctranslate2() -> bool:
    """Nobody has asked for it, so one that is missing or broken is no error."""
    if sys.platform == "win32":  # both libraries bring an OpenMP, and a second can end the process
        return False
    with suppress(ImportError):
        installed = tuple(map(int, version("ctranslate2").split(".")[:2]))
        return installed >= OLDEST_CTRANSLATE2 and bool(import_module("ctranslate2"))
    return False


class _Loaded:
    """One model for all its directions. Each engine starts when it is first needed.

    The weights are read only once, since training may replace their file in the meantime.
    """

    def __init__(
        self, card: ModelCard, tokenizer: Tokenizer, weights: Arrays, threads: int | None
    ) -> None:
        self.card, self.tokenizer, self._weights, self._threads = card, tokenizer, weights, threads
        self._by_process: dict[int, CTranslate2Engine] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A process that gets it by pickle starts its own engines."""
        return _Loaded, (self.card, self.tokenizer, self._weights, self._threads)

    @property
    def ctranslate2(self) -> "CTranslate2Engine":
        """A forked process needs a new one, since it inherits no threads."""
        from mtrain.engines.ct2 import CTranslate2Engine
        from mtrain.engines.ct2_conversion import convert

        if os.getpid() not in self._by_process:
            converted = convert(self.card, self.tokenizer, self._weights, int8=False)
            hardware = Hardware(device="cpu", threads=self._threads)
            self._by_process[os.getpid()] = CTranslate2Engine(converted, hardware, int8=False)
        return self._by_process[os.getpid()]

    @cached_property
    def torch(self) -> Engine:
        from mtrain.devices import count_threads
        from mtrain.engines.pytorch import TorchEngine
        from mtrain.storage.models import TrainedModel

        model = TrainedModel.from_arrays(self.card, self.tokenizer, self._weights)
        return TorchEngine([model], count_threads(self._threads))
