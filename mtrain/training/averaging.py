"""The model that is validated and saved: the weights in training, or an average of them."""

import copy

import torch
from torch import Tensor

from mtrain.config.schema import TrainConfig
from mtrain.model.transformer import Transformer


class WeightAverage:
    """With `average_decay`, a running mean. With `base_share`, it leans to the starting weights."""

    def __init__(self, trained: Transformer, config: TrainConfig) -> None:
        self._decay, self._base_share = config.average_decay or 0, config.base_share
        self.is_separate = bool(self._decay or self._base_share)
        self._trained = {
            name: each
            for name, each in trained.named_parameters()
            if self.is_separate and each.requires_grad
        }
        shared = {id(x): x for name, x in trained.named_parameters() if name not in self._trained}
        self.model = copy.deepcopy(trained, memo=shared).eval()
        self._averages = {name: self.model.get_parameter(name) for name in self._trained}
        # LoRA's change is B A, and B starts at zero. Leaning A too would count the share twice.
        self._base = {
            name: each.detach().clone()
            for name, each in self._trained.items()
            if self._base_share and not name.endswith("lora_a")
        }
        self._has_adapters = bool(config.lora)

    @torch.no_grad()
    def update(self, step: int) -> None:
        if not self.is_separate:
            return
        # Until the set decay is reached, the average covers about the last 5% of the run.
        decay = min(self._decay, step / (step + 20))
        newest = [
            each.lerp(self._base[name], self._base_share) if name in self._base else each
            for name, each in self._trained.items()
        ]
        torch._foreach_lerp_([*self._averages.values()], newest, 1 - decay)

    def state_dict(self) -> dict[str, Tensor]:
        """What the stored model does not hold. There, adapters are merged into the weights."""
        tensors = {f"{name}/base": each for name, each in self._base.items()}
        if self._has_adapters:
            tensors |= {f"{name}/average": each.detach() for name, each in self._averages.items()}
        return tensors
