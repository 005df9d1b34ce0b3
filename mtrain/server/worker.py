"""One thread that runs the models, and joins the waiting requests into batches.

It works in turns of about half a second. A turn takes one sentence from each waiting request,
round and round, until it is full. Short requests share turns only with each other. So they wait
for at most one turn of a long file or a long line.
"""

import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Self

from mtrain.checks.problems import Checker
from mtrain.system import release_freed_memory
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline, TranslatedSegment
from mtrain.translation.segments import Source

TURN_SECONDS = 0.5
IDLE_SECONDS = 1.0  # then the memory of the last batches goes back to the system
SMALLEST_TURN, LARGEST_TURN = 1000, 20_000  # characters
SOURCE_CHARACTERS = 20  # what even the shortest sentence costs

Kind = tuple[Pipeline, int, int, bool]  # what the speed of a search depends on


class Task:
    """The sentences of one request. Cancel its future to drop what is left of them."""

    def __init__(
        self,
        pipeline: Pipeline,
        options: PipelineOptions,
        sources: Sequence[Source],
        places: Sequence[tuple[int, int]],
    ) -> None:
        self.pipeline, self.options, self.sources, self.places = pipeline, options, sources, places
        self.future = Future[list[TranslatedSegment]]()
        self.found: dict[int, TranslatedSegment] = {}
        self.checker = Checker(pipeline.engine.card.languages, pipeline.engine.card.profile)
        self.is_short = sum(map(cost_of, sources)) <= SMALLEST_TURN
        # Sentences of like length make a batch with little padding.
        self.left = deque(sorted(range(len(sources)), key=lambda index: cost_of(sources[index])))

    @property
    def kind(self) -> Kind:
        return self.pipeline, self.options.beam, self.options.n_best, self.is_short

    def can_join(self, other: "Task") -> bool:
        return self.kind == other.kind and self.options == other.options


Batch = list[tuple[Task, int]]  # with the index of a source in its task


class Worker:
    """Its thread runs inside a `with` block."""

    def __init__(self) -> None:
        self._waiting = list[Task]()
        self._changed, self._is_closed = threading.Condition(), False
        self._speeds = dict[Kind, float]()  # characters a second, in the last turn
        self._thread = threading.Thread(target=self._run, name="mtrain worker")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def submit(self, task: Task) -> Future[list[TranslatedSegment]]:
        if not task.sources:
            task.future.set_result([])
        with self._changed:
            self._waiting.append(task)
            self._changed.notify()
        return task.future

    def _run(self) -> None:
        while batch := self._next_batch():
            start = time.perf_counter()
            self._translate(batch)
            # What a memory has or what is copied takes no time, and would make the next turn long.
            if size := sum(_searched_size(task, index) for task, index in batch):
                self._speeds[batch[0][0].kind] = size / (time.perf_counter() - start)
            with self._changed:  # those that have had a share go behind those that came meanwhile
                self._waiting.sort(key={task for task, _ in batch}.__contains__)
            del batch  # an idle server keeps nobody's text

    def _next_batch(self) -> Batch:
        """Wait for work. The batch is empty if the worker is closed."""
        with self._changed:
            while not self._is_closed:
                self._waiting = [each for each in self._waiting if not each.future.done()]
                if self._waiting:
                    return self._take_turn()
                if not self._changed.wait_for(self._is_needed, IDLE_SECONDS):
                    release_freed_memory()
                    self._changed.wait_for(self._is_needed)
        return []

    def _is_needed(self) -> bool:
        return self._is_closed or bool(self._waiting)

    def _take_turn(self) -> Batch:
        first, batch = self._waiting[0], Batch()
        tasks = deque(filter(first.can_join, self._waiting))
        room = TURN_SECONDS * self._speeds.get(first.kind, 0)
        room = min(max(room, SMALLEST_TURN), LARGEST_TURN)
        while tasks and room > 0:
            task = tasks.popleft()
            batch.append((task, index := task.left.popleft()))
            room -= cost_of(task.sources[index])
            if task.left:
                tasks.append(task)
        return batch

    def _translate(self, batch: Batch) -> None:
        """After a failure each task is tried alone, so that only the cause's own request fails."""
        first, *others = tasks = list(dict.fromkeys(task for task, _ in batch))
        try:
            found = first.pipeline.translate_sources(
                [task.sources[index] for task, index in batch],
                [task.places[index] for task, index in batch],
                first.options,
                first.checker,
            )
        except Exception as failure:
            if not others:
                with suppress(InvalidStateError):  # it is cancelled
                    first.future.set_exception(failure)
                return
            for task in tasks:
                self._translate([each for each in batch if each[0] is task])
            return
        for (task, index), translated in zip(batch, found, strict=True):
            task.found[index] = translated
        for task in tasks:
            if not task.left:
                with suppress(InvalidStateError):
                    task.future.set_result([task.found[n] for n in range(len(task.sources))])


def cost_of(source: Source) -> int:
    return len(source.masked) + SOURCE_CHARACTERS


def _searched_size(task: Task, index: int) -> int:
    found = task.found.get(index)
    return cost_of(task.sources[index]) if found and found.n_best[0].part else 0
