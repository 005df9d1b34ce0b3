"""One update of the weights, and all the state that the next one depends on."""

import copy
import math

import torch
from torch import Tensor

from mtrain.config.schema import TrainConfig
from mtrain.data.batches import share_out
from mtrain.data.encoded import EncodedPairs
from mtrain.model.transformer import Transformer
from mtrain.training.gradients import Batch, Gradients, gradients_of
from mtrain.training.hardware import Team
from mtrain.training.loss import Objective
from mtrain.training.micro_batch import MicroBatch
from mtrain.training.optimizers import build_optimizers

# Small gradients vanish in float16, so the loss is scaled up as far as it goes without overflow.
FIRST_LOSS_SCALE = 2.0**14
STEPS_TO_DOUBLE_SCALE = 1000


class Learner:
    """Owns the weights in training, their optimisers and their running average."""

    def __init__(
        self, model: Transformer, start: int, config: TrainConfig, seed: int, team: Team
    ) -> None:
        self._model, self._config, self._team = model, config, team
        self._parameters = dict(model.named_parameters())
        self._optimizers = build_optimizers(model, config, team.workers.count, team.precision)
        self._loss_scale = FIRST_LOSS_SCALE
        self.gradients = Gradients(model, start, config, seed, team)
        # The model to validate and keep. Without averaging it shares the weights in training.
        shared = {} if config.average_decay else {id(each): each for each in model.parameters()}
        self.result = copy.deepcopy(model, memo=shared).eval()
        self._plain_loss = Objective(self.result, start, smoothing=0, precision=team.precision)

    def update(self, batch: Batch, step: int, rate: float, dropout: float) -> float | None:
        """Learn from one batch. Returns its summed loss, or None if it was not finite."""
        is_scaled = self._team.precision == torch.float16
        scale = self._loss_scale if is_scaled else 1
        own_loss = self.gradients.compute(batch, step, dropout, scale)
        gradients = gradients_of(self._model)
        scaled_norm = torch.nn.utils.get_total_norm(gradients)
        loss, norm = torch.stack([own_loss, scaled_norm / scale]).tolist()  # the one wait for a GPU
        loss = sum(self._team.processes.gather(loss))
        is_finite = math.isfinite(loss + norm)
        if is_scaled and (not is_finite or step % STEPS_TO_DOUBLE_SCALE == 0):
            self._loss_scale *= 2 if is_finite else 0.5
        if is_finite:
            limit = self._config.clip_norm or math.inf
            if (factor := (limit / norm if norm > limit else 1) / scale) != 1:
                torch._foreach_mul_(gradients, factor)
            self._step(rate)
            self._average(step)
        self._model.zero_grad()
        return loss if is_finite else None

    def mean_loss(self, pairs: EncodedPairs) -> float:
        """The result's cross-entropy a target token, without smoothing or dropout."""

        @torch.no_grad()
        def work(share: list[EncodedPairs]) -> float:
            batches = (MicroBatch.pack(each, self._team) for each in share)
            return sum(self._plain_loss(batch).item() for batch in batches)

        shares = share_out(pairs, self._team.workers.count, self.gradients.micro_tokens)
        return sum(self._team.workers.map(work, shares)) / pairs.target_tokens

    def state(self) -> dict[str, Tensor]:
        """All but the result's weights. By parameter, since the optimisers follow the workers."""
        name_of: dict[Tensor, str] = {each: name for name, each in self._parameters.items()}
        state = {
            f"{name_of[parameter]}/{key}": value
            for optimizer in self._optimizers
            for parameter, values in optimizer.state.items()
            for key, value in values.items()
        }
        if self._config.average_decay:
            state |= {name: each.detach() for name, each in self._parameters.items()}
        return state | {"loss_scale": torch.tensor(self._loss_scale)}

    @torch.no_grad()
    def restore(self, state: dict[str, Tensor]) -> None:
        """Take up a `state`, having started from the weights of its result."""
        owner = {each: o for o in self._optimizers for each in o.param_groups[0]["params"]}
        self._loss_scale = state.pop("loss_scale").item()
        for label, value in state.items():
            name, _, key = label.partition("/")
            parameter = self._parameters[name]
            if key:
                owner[parameter].state[parameter][key] = value.to(parameter.device, copy=True)
            else:
                parameter.copy_(value)

    def _step(self, rate: float) -> None:
        for optimizer in self._optimizers:
            (group,) = optimizer.param_groups
            group["lr"] = rate * group.get("share_of_rate", 1)
        self._team.workers.map(lambda optimizer: optimizer.step(), self._optimizers)

    @torch.no_grad()
    def _average(self, step: int) -> None:
        if self._config.average_decay:
            # Until the set decay is reached, the average spans about the last twentieth of the run.
            decay = min(self._config.average_decay, step / (step + 20))
            torch._foreach_lerp_(
                [*self.result.parameters()], [*self._model.parameters()], 1 - decay
            )
