"""How transformers describes Marian, M2M100 and T5: their config keys and their weights' names.

One table of names serves for reading and for writing.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from mtrain.config.schema import ModelConfig

T5_TYPES = ("t5", "mt5")
MODEL_TYPES = ("marian", "m2m_100", *T5_TYPES)
ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "silu": "silu", "swish": "silu"}
GATED_ACTIVATIONS = {"gelu_new": "geglu", "silu": "swiglu", "swish": "swiglu"}

# Our config keys, and theirs.
_T5_KEYS = {
    "dim": "d_model",
    "heads": "num_heads",
    "head_dim": "d_kv",
    "ffn_dim": "d_ff",
    "encoder_layers": "num_layers",
    "decoder_layers": "num_decoder_layers",
    "attention_dropout": "dropout_rate",
    "activation_dropout": "dropout_rate",
    "dropout": "dropout_rate",
    "norm_eps": "layer_norm_epsilon",
    "position_buckets": "relative_attention_num_buckets",
    "max_distance": "relative_attention_max_distance",
}
_BART_KEYS = {  # Marian and M2M100 both follow transformers' BART
    "dim": "d_model",
    "heads": "encoder_attention_heads",
    "ffn_dim": "encoder_ffn_dim",
    "encoder_layers": "encoder_layers",
    "decoder_layers": "decoder_layers",
    "dropout": "dropout",
    "attention_dropout": "attention_dropout",
    "activation_dropout": "activation_dropout",
}
_T5 = {"norm": "pre", "positions": "relative", "norm_type": "rms", "bias": False}
_MARIAN = {"norm": "post", "positions": "marian", "norm_eps": 1e-5, "output_bias": True}
_M2M100 = {"norm": "pre", "positions": "fairseq", "norm_eps": 1e-5}


class WeightMapping(NamedTuple):
    """One of our tensors is theirs, one below the other, with the first multiplied by `factor`."""

    ours: str
    theirs: list[str]
    factor: float = 1


class VocabularyMatrices(NamedTuple):
    """How their embedding and their output matrix become ours.

    We always multiply an embedding by sqrt(d), and never scale the output. T5 does the opposite.
    """

    is_shared: bool  # they are one matrix
    input_factor: float
    output_factor: float

    @classmethod
    def of(cls, theirs: Any) -> Self:
        root, is_scaled = theirs.d_model**-0.5, getattr(theirs, "scale_decoder_outputs", False)
        # transformers calls every T5 tied. Those with their own output matrix don't scale it.
        is_shared = is_scaled if theirs.model_type in T5_TYPES else theirs.tie_word_embeddings
        input_factor = 1 if getattr(theirs, "scale_embedding", False) else root
        return cls(is_shared, input_factor, root if is_scaled else 1)


def is_t5(config: ModelConfig) -> bool:
    return config.positions == "relative"


def read_config(theirs: Any) -> dict[str, Any]:
    """The keys of our `ModelConfig` for a config of transformers. Raises ValueError."""
    if theirs.model_type in T5_TYPES:
        keys, fixed, name = _T5_KEYS, _T5, theirs.dense_act_fn
        activations = GATED_ACTIVATIONS if theirs.is_gated_act else ACTIVATIONS
    else:
        keys, fixed = _BART_KEYS, _MARIAN if theirs.model_type == "marian" else _M2M100
        name, activations = theirs.activation_function, ACTIVATIONS
        for key in ("attention_heads", "ffn_dim"):
            if getattr(theirs, f"encoder_{key}") != getattr(theirs, f"decoder_{key}"):
                raise ValueError(f"its encoder and its decoder differ in their {key}")
        if not getattr(theirs, "share_encoder_decoder_embeddings", True):
            raise ValueError("its two languages have separate vocabularies")
    if name not in activations:
        raise ValueError(f"its activation is {name}")
    ours = {key: getattr(theirs, their_key) for key, their_key in keys.items()}
    is_shared, input_factor, output_factor = VocabularyMatrices.of(theirs)
    is_tied = is_shared and input_factor == output_factor
    return {**ours, **fixed, "activation": activations[name], "tied_output": is_tied}


def write_config(config: ModelConfig) -> dict[str, Any]:
    """The content of config.json, without the vocabulary's keys."""
    theirs: dict[str, Any] = {"is_encoder_decoder": True, "tie_word_embeddings": config.tied_output}
    if is_t5(config):
        gated = {"geglu": "gated-gelu", "swiglu": "gated-silu"}
        theirs |= {their_key: getattr(config, key) for key, their_key in _T5_KEYS.items()}
        return theirs | {
            "model_type": "t5",
            "architectures": ["T5ForConditionalGeneration"],
            "feed_forward_proj": gated.get(config.activation, config.activation),
        }
    is_marian = config.positions == "marian"
    theirs |= {their_key: getattr(config, key) for key, their_key in _BART_KEYS.items()}
    return theirs | {
        "model_type": "marian" if is_marian else "m2m_100",
        "architectures": ["MarianMTModel" if is_marian else "M2M100ForConditionalGeneration"],
        "decoder_attention_heads": config.heads,
        "decoder_ffn_dim": config.ffn_dim,
        "activation_function": config.activation,
        "scale_embedding": True,
        "encoder_layerdrop": 0.0,
        "decoder_layerdrop": 0.0,
    }


def embedding_names(config: ModelConfig) -> list[str]:
    """A file may hold the one embedding under any of these."""
    names = ["shared", "encoder.embed_tokens", "decoder.embed_tokens"]
    return [f"{name}.weight" if is_t5(config) else f"model.{name}.weight" for name in names]


def weight_names(config: ModelConfig) -> Iterator[WeightMapping]:
    """Every tensor that does not depend on the vocabulary."""
    names_in = _t5_layer if is_t5(config) else _bart_layer
    for stack, count in [("encoder", config.encoder_layers), ("decoder", config.decoder_layers)]:
        modules = [
            WeightMapping(f"{stack}.{index}.{ours}", theirs, factor)
            for index in range(count)
            for ours, theirs, factor in names_in(config, stack, index)
        ]
        if is_t5(config):
            table = f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"
            modules.append(WeightMapping(f"{stack}_bias", [table]))
            modules.append(WeightMapping(f"{stack}_norm", [f"{stack}.final_layer_norm"]))
        elif config.norm == "pre":
            modules.append(WeightMapping(f"{stack}_norm", [f"model.{stack}.layer_norm"]))
        for ours, theirs, factor in modules:
            for kind in ["weight", "bias"] if config.bias else ["weight"]:
                yield WeightMapping(f"{ours}.{kind}", [f"{each}.{kind}" for each in theirs], factor)


def _bart_layer(_config: ModelConfig, stack: str, index: int) -> Iterator[WeightMapping]:
    layer = f"model.{stack}.layers.{index}"
    for ours, theirs in _attentions(stack, "self_attn", "encoder_attn"):
        parts = [f"{layer}.{theirs}.{each}_proj" for each in ("q", "k", "v", "out")]
        yield from _attention(ours, parts, f"{layer}.{theirs}_layer_norm")
    yield WeightMapping("feed_forward.sublayer.w1", [f"{layer}.fc1"])
    yield WeightMapping("feed_forward.sublayer.w2", [f"{layer}.fc2"])
    yield WeightMapping("feed_forward.norm", [f"{layer}.final_layer_norm"])


def _t5_layer(config: ModelConfig, stack: str, index: int) -> Iterator[WeightMapping]:
    layer = f"{stack}.block.{index}.layer"
    attentions = _attentions(stack, "SelfAttention", "EncDecAttention")
    for place, (ours, theirs) in enumerate(attentions):
        parts = [f"{layer}.{place}.{theirs}.{each}" for each in "qkvo"]
        # T5 does not divide its scores by sqrt(d_k), so its queries are multiplied by that.
        yield from _attention(ours, parts, f"{layer}.{place}.layer_norm", math.sqrt(config.d_k))
    last = f"{layer}.{len(attentions)}"
    inner = {"w1": "wi_0", "w3": "wi_1"} if config.is_gated else {"w1": "wi"}
    for ours, theirs in {**inner, "w2": "wo"}.items():
        yield WeightMapping(f"feed_forward.sublayer.{ours}", [f"{last}.DenseReluDense.{theirs}"])
    yield WeightMapping("feed_forward.norm", [f"{last}.layer_norm"])


def _attentions(stack: str, own: str, cross: str) -> list[tuple[str, str]]:
    both = [("self_attention", own), ("cross_attention", cross)]
    return both if stack == "decoder" else both[:1]


def _attention(
    name: str, parts: list[str], norm: str, factor: float = 1
) -> Iterator[WeightMapping]:
    query, key, value, output = parts
    if name == "self_attention":
        yield WeightMapping(f"{name}.sublayer.query_key_value", [query, key, value], factor)
    else:
        yield WeightMapping(f"{name}.sublayer.query", [query], factor)
        yield WeightMapping(f"{name}.sublayer.key_value", [key, value])
    yield WeightMapping(f"{name}.sublayer.output", [output])
    yield WeightMapping(f"{name}.norm", [norm])
