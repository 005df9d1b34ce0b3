"""LoRA (Hu et al., 2021): the weights stay fixed, and a change of low rank is learned for each."""

from collections.abc import Iterator, Mapping

import torch
from torch import Tensor, nn

from mtrain.model.linear import linear


class LoraLinear(nn.Module):
    """x (W + B A)^T + b. A has `rank` rows. B starts at zero, so at first nothing changes."""

    def __init__(self, layer: nn.Linear, rank: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        bound = layer.in_features**-0.5
        drawn = torch.empty(rank, layer.in_features).uniform_(-bound, bound, generator=generator)
        self.lora_a = nn.Parameter(drawn.to(self.weight))
        self.lora_b = nn.Parameter(self.weight.new_zeros(layer.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        narrow = linear(x, self.lora_a)
        return torch.addmm(linear(x, self.weight, self.bias), narrow, self.lora_b.T)


def add_adapters(model: nn.Module, rank: int, seed: int) -> None:
    """Freeze a model, and give each of its linear layers an adapter."""
    generator = torch.Generator().manual_seed(seed)
    for name, module in list(model.requires_grad_(False).named_modules()):
        if isinstance(module, nn.Linear):
            model.set_submodule(name, LoraLinear(module, rank, generator))


class MergedWeights(Mapping[str, Tensor]):
    """A model's `state_dict`, with W + B A for W and no adapters.

    Each sum is made when it is asked for, so that saving needs no second copy of the model.
    """

    def __init__(self, model: nn.Module) -> None:
        self._weights = model.state_dict()
        self._adapters = {
            f"{name}.weight": [self._weights.pop(f"{name}.lora_{part}") for part in "ba"]
            for name, module in model.named_modules()
            if isinstance(module, LoraLinear)
        }

    def __getitem__(self, name: str) -> Tensor:
        weight = self._weights[name]
        return weight.addmm(*self._adapters[name]) if name in self._adapters else weight

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)
