"""One thread that runs the models, and joins the waiting requests into batches.

It works in turns of about half a second. A turn takes one text from each waiting request, round
and round, until it is full. So a short request ends with the next turn, even beside a long file.
"""

import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import replace
from typing import Self

from mtrain.system import release_freed_memory
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.results import Translation
from mtrain.translation.segments import Unit

TURN_SECONDS = 0.5
IDLE_SECONDS = 1.0  # then the memory of the last batches goes back to the system
SMALLEST_TURN, LARGEST_TURN = 1000, 20_000  # characters
UNIT_CHARACTERS = 20  # what even the shortest text costs


class Task:
    """The texts of one request. Cancel its future to drop what is left of them."""

    def __init__(self, pipeline: Pipeline, options: PipelineOptions, units: Sequence[Unit]) -> None:
        self.pipeline, self.options, self.units = pipeline, options, units
        self.future = Future[list[Translation]]()
        self.found: dict[int, Translation] = {}
        # Texts of like length make a batch with little padding.
        self.left = deque(sorted(range(len(units)), key=lambda place: len(units[place].text)))

    def can_join(self, other: "Task") -> bool:
        return self.pipeline is other.pipeline and self.options == other.options


Batch = list[tuple[Task, int]]  # with the place of a unit in its task


class Worker:
    """Its thread runs inside a `with` block."""

    def __init__(self) -> None:
        self._waiting = list[Task]()
        self._changed, self._is_closed = threading.Condition(), False
        self._speeds = dict[Pipeline, float]()  # characters a second, in its last turn
        self._thread = threading.Thread(target=self._run, name="mtrain worker")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def submit(self, task: Task) -> Future[list[Translation]]:
        if not task.units:
            task.future.set_result([])
        with self._changed:
            self._waiting.append(task)
            self._changed.notify()
        return task.future

    def _run(self) -> None:
        while batch := self._next_batch():
            start = time.perf_counter()
            self._translate(batch)
            size = sum(cost_of(task.units[place].text) for task, place in batch)
            self._speeds[batch[0][0].pipeline] = size / (time.perf_counter() - start)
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
        """The tasks that get a share go to the end of the queue."""
        first, batch = self._waiting[0], Batch()
        tasks = deque(filter(first.can_join, self._waiting))
        room = TURN_SECONDS * self._speeds.get(first.pipeline, 0)
        room = min(max(room, SMALLEST_TURN), LARGEST_TURN)
        while tasks and room > 0:
            task = tasks.popleft()
            batch.append((task, place := task.left.popleft()))
            room -= cost_of(task.units[place].text)
            if task.left:
                tasks.append(task)
        self._waiting.sort(key={task for task, _ in batch}.__contains__)
        return batch

    def _translate(self, batch: Batch) -> None:
        """After a failure each task is tried alone, so that only the cause's own request fails."""
        first, *others = tasks = list(dict.fromkeys(task for task, _ in batch))
        try:
            found = first.pipeline.translate([x.units[place] for x, place in batch], first.options)
        except Exception as failure:
            if not others:
                with suppress(InvalidStateError):  # it is cancelled
                    first.future.set_exception(failure)
                return
            for task in tasks:
                self._translate([each for each in batch if each[0] is task])
            return
        for (task, place), translation in zip(batch, found, strict=True):
            task.found[place] = replace(translation, parts=[])  # the tokens take much memory
        for task in tasks:
            if not task.left:
                with suppress(InvalidStateError):
                    task.future.set_result([task.found[n] for n in range(len(task.units))])


def cost_of(text: str) -> int:
    return len(text) + UNIT_CHARACTERS
