"""The copy of the model that each further worker on a CPU has. See `devices.Workers`.

Workers would add to a shared `.grad` in any order, so each has gradients of its own.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from mtrain.devices import Workers
from mtrain.training.forking import ENDED, Forked, shared_like

Task = TypeVar("Task")


def trained(model: nn.Module) -> list[nn.Parameter]:
    return [each for each in model.parameters() if each.requires_grad]


def share_weights(model: nn.Module) -> None:
    """Move them to where a forked process sees each update."""
    for each in trained(model):
        each.data = shared_like(each).copy_(each.data)


class Replica(Generic[Task]):
    """`backward(copy, task)` fills the copy's gradients, and returns the loss."""

    def __init__(self, model: nn.Module, backward: Callable[[nn.Module, Task], Tensor]) -> None:
        weights = {id(x): nn.Parameter(x.data, x.requires_grad) for x in model.parameters()}
        self._model, self._backward = copy.deepcopy(model, memo=weights), backward
        self._trained = trained(self._model)
        self._process: Forked | None = None
        self._shared: list[Tensor] = []

    def __call__(self, task: Task) -> tuple[float, list[Tensor]]:
        """The loss and the gradients. They are the same with a process and without one."""
        if self._process:
            with suppress(*ENDED):
                return self._process.ask(task), self._shared
        return self._compute(task)

    @contextmanager
    def in_a_process(self, workers: Workers) -> Iterator[None]:
        """A small model's operations are so short that threads mostly wait for each other."""
        self._shared = list(map(shared_like, self._trained))

        def compute(task: Task) -> float:
            loss, gradients = self._compute(task)
            torch._foreach_copy_(self._shared, gradients)
            return loss

        # On a new thread, since the one that forked has lost the OpenMP threads that it counts on.
        with closing(Forked(lambda task: workers.map(compute, [task])[0])) as self._process:
            yield

    def _compute(self, task: Task) -> tuple[float, list[Tensor]]:
        try:
            loss = self._backward(self._model, task).item()
            return loss, [each.grad for each in self._trained if each.grad is not None]
        finally:
            for each in self._trained:
                each.grad = None
