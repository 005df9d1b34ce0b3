"""The attention weights behind a translation, read off a full pass through the model."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mtrain.model.attention import Attention, attention_weights
from mtrain.model.packing import pack
from mtrain.storage.model_folder import TrainedModel

MAX_LABELS = 200  # more labels can't be read; and with so few, attention is on the grid


@dataclass(frozen=True)
class AttentionMap:
    queries: list[str]
    keys: list[str]
    weights: NDArray[np.float32]  # [layers, queries, keys], the mean over the heads


@torch.inference_mode()
def attention_maps(
    model: TrainedModel, source: list[int], output: list[int]
) -> dict[str, AttentionMap]:
    """The `encoder`, `decoder` and `cross` maps. Both id lists are without start and end token."""
    transformer, tokenizer = model.transformer, model.tokenizer
    source, read = [*source, tokenizer.end], [tokenizer.start, *output[:MAX_LABELS]]
    layers = defaultdict(list)

    def record(kind: str, _module: Attention, inputs: tuple[Any, ...]) -> None:
        query, key, _value, mask, causal = inputs
        layers[kind].append(attention_weights(query, key, mask, causal)[0].mean(dim=0))

    hooks = [
        module.register_forward_pre_hook(
            partial(record, "cross" if "cross" in name else name.split(".")[0])
        )
        for name, module in transformer.named_modules()
        if isinstance(module, Attention)
    ]
    try:
        transformer(*(pack([ids], transformer.embedding.device) for ids in (source, read)))
    finally:
        for hook in hooks:
            hook.remove()

    # Cross-attention's rows are named after the subword that each step writes, as is customary.
    written = [*output, tokenizer.end][: len(read)]
    axes = {"encoder": (source, source), "decoder": (read, read), "cross": (written, source)}
    return {
        kind: AttentionMap(
            tokenizer.pieces(queries),
            tokenizer.pieces(keys),
            torch.stack(layers[kind]).cpu().numpy(),
        )
        for kind, (queries, keys) in axes.items()
    }
