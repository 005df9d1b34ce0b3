"""The pairs of one pass through the model, packed and on the device."""

import itertools
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from mtrain.data.batches import plan_epoch
from mtrain.data.dataset import EncodedPairs
from mtrain.model.packing import Packed, pack
from mtrain.training.hardware import Team
from mtrain.training.schedule import Schedule

ROUND_ROWS, ROUND_WIDTH, ROUND_TOKENS = 4, 8, 16
ROUND_UP_TO = (
    128  # tokens a sentence; beside longer ones, filler rows would cost more than they save
)


@dataclass(frozen=True)
class MicroBatch:
    source: Packed
    target: Packed
    pairs: int
    labels: int  # the target tokens to learn from; any after them are filler

    @classmethod
    def pack(cls, pairs: EncodedPairs, team: Team) -> "MicroBatch":
        sides = [pairs.source.arrays(), pairs.target.arrays()]
        # For 16-bit products, a CPU compiles code for each new size. Round sizes soon come again.
        compiles = team.device.type == "cpu" and team.precision != torch.float32
        if compiles and pairs.widths.max() <= ROUND_UP_TO:
            rows = ROUND_ROWS - len(pairs) % ROUND_ROWS
            source, target = (_pack_with_filler(side, rows, team.device) for side in sides)
        else:
            source, target = (pack(side, team.device) for side in sides)
        return cls(source, target, len(pairs), pairs.target_tokens)

    @property
    def tokens(self) -> int:
        return len(self.source.ids) + len(self.target.ids)


def _pack_with_filler(
    sentences: list[NDArray[np.int32]], rows: int, device: torch.device
) -> Packed:
    """With `rows` more sentences, of at least one token, that make the count of tokens round."""
    tokens = rows + -(sum(map(len, sentences)) + rows) % ROUND_TOKENS
    filler = np.array_split(np.zeros(tokens, np.int32), rows)
    return pack([*sentences, *filler], device, ROUND_WIDTH)


Item = TypeVar("Item")


@dataclass(frozen=True)
class Batch:
    """The pairs of one update, and this process's part of them, ready on the device."""

    pairs: EncodedPairs
    micro_tokens: int
    shares: list[list[MicroBatch]]  # for each worker


class Turn(NamedTuple):
    batch: Batch
    epoch: int  # from 0
    number: int  # in that epoch, from 1
    epochs_after: float


def turns(
    pairs: EncodedPairs,
    schedule: Schedule,
    seed: int,
    after: tuple[int, int],
    prepare: Callable[[EncodedPairs], Batch],
) -> Iterator[Turn]:
    """The batches that follow `after`, which is an epoch and the batches done in it."""
    first_epoch, done = after
    for epoch in itertools.count(first_epoch):
        plan = plan_epoch(pairs, schedule.batch_tokens(epoch), seed, epoch)
        for number in range(done + 1, len(plan) + 1):
            batch = prepare(pairs.select(plan[number - 1]))
            yield Turn(batch, epoch, number, epoch + number / len(plan))
        done = 0


def one_ahead(endless: Iterator[Item]) -> Generator[Item, None, None]:
    """The same items, each made in a thread while the caller works on the one before."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, endless)
        while True:
            item, coming = coming.result(), thread.submit(next, endless)
            yield item
