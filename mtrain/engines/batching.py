"""Dividing sentences into batches that need little padding, and that fit into memory."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from typing import TypeVar

from mtrain.config.schema import ModelConfig
from mtrain.errors import is_out_of_memory

Result = TypeVar("Result")
Batch = list[int]  # the indices of its sentences, the largest first

# A CPU's batch has at most so many subwords times the beam. This bounds its memory.
BATCH_SUBWORDS = 16_384
BATCH_FEATURES = 2**25  # the same, times the decoder's dim and layers, for a large model
GPU_FACTOR = 16  # a GPU's step takes about as long for a large batch as for a small one


class Batcher:
    def __init__(self, model: ModelConfig, on_gpu: bool) -> None:
        room = min(BATCH_SUBWORDS, BATCH_FEATURES // (model.dim * model.decoder_layers))
        self._room, self._on_gpu = room * (GPU_FACTOR if on_gpu else 1), on_gpu

    def run(
        self,
        work: Callable[[list[Batch]], Result],
        sizes: Sequence[int],
        batch_size: int,
        groups: Sequence[int] = (),
    ) -> Result:
        """Call `work` with all the batches. If a GPU runs out of memory, they are halved.

        With `groups`, the sentences of a batch have the same value in it.
        """
        while True:
            batches = list(self._batches(sizes, batch_size, groups or [0] * len(sizes)))
            try:
                return work(batches)
            except RuntimeError as error:
                padded = [len(each) * sizes[each[0]] for each in batches if len(each) > 1]
                if not (self._on_gpu and padded and is_out_of_memory(error)):
                    raise
                self._room = max(padded) // 2

    def _batches(self, sizes: Sequence[int], size: int, groups: Sequence[int]) -> Iterator[Batch]:
        order = sorted(range(len(sizes)), key=lambda place: (-groups[place], -sizes[place]))
        for _, places in groupby(order, groups.__getitem__):
            for largest in places:
                count = max(1, min(size, self._room // sizes[largest]))
                yield [largest, *islice(places, count - 1)]  # noqa: B031
