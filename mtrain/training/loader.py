"""The batches of a run. Each is augmented, cut and packed while the step before it runs."""

import itertools
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray

from mtrain.batches.epochs import split_for_workers
from mtrain.batches.mixture import Mixture
from mtrain.corpus.encoded import EncodedPairs, Indices
from mtrain.model.packing import Packed, pack, pack_in_one_row, share_rows
from mtrain.storage.checkpoints import State
from mtrain.training.guided_alignment import Guide, Links
from mtrain.training.hardware import Runtime
from mtrain.training.prefetch import map_in_processes
from mtrain.training.schedule import Schedule

ROUND_ROWS, ROUND_WIDTH, ROUND_TOKENS = 4, 8, 16
MAX_ROUNDED_LENGTH = 128  # beside longer sentences, filler rows cost more than they save
LEAST_ROOM, ROUND_ROOM = 32, 16  # tokens in a row that sentences share


class Place(NamedTuple):
    """How far a run has come in its data."""

    epoch: int = 0  # from 0
    batches: int = 0  # done in that epoch
    epochs: float = 0  # done in all, such as 2.5
    whole_epochs: float = 0  # done before this epoch; less than `epoch` if a stage cut one short


@dataclass(frozen=True)
class MicroBatch:
    """The pairs of one pass through the model, packed and on the device."""

    source: Packed
    target: Packed
    pairs: EncodedPairs  # on the host; any tokens after theirs are filler
    links: Links | None = None  # with guided alignment

    @classmethod
    def pack(cls, pairs: EncodedPairs, runtime: Runtime, guide: Guide | None = None) -> Self:
        sides, device = [pairs.source.arrays(), pairs.target.arrays()], runtime.device
        if runtime.has_varlen_attention:
            source, target = (pack_in_one_row(side, device) for side in sides)
        elif pairs.widths.max() > MAX_ROUNDED_LENGTH:
            source, target = (pack(side, device) for side in sides)
        else:
            lengths = np.stack([pairs.source.lengths, pairs.target.lengths], axis=1)
            room = np.maximum(LEAST_ROOM, -(-lengths.max(axis=0) // ROUND_ROOM) * ROUND_ROOM)
            rows = share_rows(lengths, room.tolist())
            # For 16-bit products, a CPU compiles code for each new size. Round sizes repeat often.
            if device.type == "cpu" and runtime.precision != torch.float32:
                fillers = ROUND_ROWS - (rows.max() + 1) % ROUND_ROWS
                rows = np.append(rows, rows.max() + 1 + np.arange(fillers))
                sides = [_with_filler(side, fillers) for side in sides]
            source, target = (pack(side, device, ROUND_WIDTH, rows) for side in sides)
        return cls(source, target, pairs, guide.links(pairs, device) if guide else None)

    @property
    def tokens(self) -> int:
        return len(self.source.ids) + len(self.target.ids)


class Batch(NamedTuple):
    """The pairs of one update, and this rank's part of them as micro-batches."""

    pairs: EncodedPairs
    shares: list[list[MicroBatch]]  # for each worker
    micro_tokens: int  # the size that they were cut to
    has_own_pairs: bool  # false if there are fewer pairs than ranks
    place: Place = Place()  # of the run, after this batch

    @classmethod
    def pack(
        cls, pairs: EncodedPairs, micro_tokens: int, runtime: Runtime, guide: Guide | None = None
    ) -> "Batch":
        group, workers = runtime.group, runtime.workers.count
        everyones = split_for_workers(pairs, group.size * workers, micro_tokens)
        own = everyones[group.rank * workers : (group.rank + 1) * workers]
        # A rank without pairs must still join the exchange of gradients, so it gets a dummy.
        shares = own or [[pairs.select(np.arange(1))]]
        packed = [[MicroBatch.pack(part, runtime, guide) for part in share] for share in shares]
        return cls(pairs, packed, micro_tokens, has_own_pairs=bool(own))


def load_batches(
    corpus: Mixture,
    schedule: Schedule,
    seed: int,
    state: State,
    pack_batch: Callable[[EncodedPairs], Batch],
    processes: int = 0,
) -> Generator[Batch, None, None]:
    """The batches that follow a state, without end. A thread packs each one ahead of its use.

    With `processes`, these read and augment the pairs. The batches are the same either way.
    """
    first_epoch, first_batch, left_out = state.epoch, state.batches, state.epochs_left_out

    def plans() -> Iterator[tuple[Indices, Place]]:
        for epoch in itertools.count(first_epoch):
            plan = corpus.plan_epoch(
                schedule.batch_tokens(epoch - left_out), seed, epoch, schedule.short_first(epoch)
            )
            done, whole = first_batch if epoch == first_epoch else 0, epoch - left_out
            for number, indices in enumerate(plan[done:], done + 1):
                yield indices, Place(epoch, number, epoch + number / len(plan) - left_out, whole)

    def read(plan: tuple[Indices, Place]) -> tuple[EncodedPairs, Place]:
        indices, place = plan
        return corpus.batch(indices, place.epoch, place.batches), place

    with map_in_processes(read, plans(), processes) as found, ThreadPoolExecutor(1) as thread:
        endless = (pack_batch(pairs)._replace(place=place) for pairs, place in found)
        coming = thread.submit(next, endless)
        while True:
            batch, coming = coming.result(), thread.submit(next, endless)
            yield batch


def _with_filler(sentences: list[NDArray[np.int32]], count: int) -> list[NDArray[np.int32]]:
    """Add `count` filler sentences, of at least one token each, to make the token count round."""
    tokens = count + -(sum(map(len, sentences)) + count) % ROUND_TOKENS
    return [*sentences, *np.array_split(np.zeros(tokens, np.int32), count)]
