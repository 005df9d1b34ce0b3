"""The batches of a run, from any place in it, each prepared while the one before is learned."""

import itertools
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from mtrain.data.batches import plan_epoch
from mtrain.data.encoded import EncodedPairs
from mtrain.training.gradients import Batch
from mtrain.training.schedule import Schedule

Item = TypeVar("Item")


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
