"""Converting the Transformer's weights to CTranslate2's names, to int8, and to its files.

`ctranslate2.specs` writes the same files, but it imports torch, which takes seconds.
"""

import json
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_hexdigest

from mtrain.config.schema import MAX_SUBWORDS, ModelConfig
from mtrain.model.sinusoids import ENCODINGS
from mtrain.storage.cards import CONVERTED_FILES, ExportCard, ModelCard
from mtrain.storage.weights import Arrays
from mtrain.text.tokenizer import Tokenizer

Variables = dict[str, Any]  # NumPy's arrays and numbers, by CTranslate2's names

# CTranslate2 reads the files of its earlier versions, so these numbers can stay.
FILE_VERSION, SPEC, SPEC_REVISION = 6, "TransformerSpec", 7
TYPES = ("float32", "int8", "int16", "int32")
ACTIVATIONS = {"relu": 0, "geglu": 1, "silu": 2, "swiglu": 2, "gelu": 3}

NAMES = {  # within a layer: ours, and CTranslate2's
    "self_attention.norm": "self_attention/layer_norm",
    "self_attention.sublayer.query_key_value": "self_attention/linear_0",
    "self_attention.sublayer.output": "self_attention/linear_1",
    "cross_attention.norm": "attention/layer_norm",
    "cross_attention.sublayer.query": "attention/linear_0",
    "cross_attention.sublayer.key_value": "attention/linear_1",
    "cross_attention.sublayer.output": "attention/linear_2",
    "feed_forward.norm": "ffn/layer_norm",
    "feed_forward.sublayer.w1": "ffn/linear_0",
    "feed_forward.sublayer.w2": "ffn/linear_1",
    "feed_forward.sublayer.w3": "ffn/linear_0_noact",
}
MIN_POSITIONS = 1024
LARGEST_INT8 = 64  # 2 * 255 * 64 is under 2^15


class Converted(NamedTuple):
    card: ExportCard
    tokenizer: Tokenizer
    files: dict[str, bytes]  # CTranslate2's own


def convert(card: ModelCard, tokenizer: Tokenizer, weights: Arrays, int8: bool) -> Converted:
    positions, pieces = _count_positions(card), tokenizer.vocabulary()
    variables = _variables(card.model, weights, positions)
    start = pieces[tokenizer.start]
    settings = {
        "add_source_bos": False,
        "add_source_eos": True,
        "bos_token": start,
        "decoder_start_token": start,
        "eos_token": pieces[tokenizer.end],
        "layer_norm_epsilon": card.model.norm_eps,
        "unk_token": "<unk>" if "<unk>" in pieces else start,  # or it would join the vocabulary
    }
    model = b"".join(_serialise(_in_int8(variables) if int8 else variables))
    contents = model, json.dumps(settings, indent=2).encode(), json.dumps(pieces).encode()
    files = dict(zip(CONVERTED_FILES, contents, strict=True))
    export = ExportCard(
        precision="int8" if int8 else "float32",
        positions=positions,
        xxh3={name: xxh3_128_hexdigest(content) for name, content in files.items()},
        model=card,
    )
    return Converted(export, tokenizer, files)


def _count_positions(card: ModelCard) -> int | None:
    """CTranslate2's sinusoids differ from ours, so it gets ours as a table of this many rows."""
    if card.model.positions not in ENCODINGS:
        return None
    longest = max(
        max(x.long_source, min(x.longest_target, MAX_SUBWORDS // 2))
        for x in card.directions.learned
    )
    return max(MIN_POSITIONS, 2 * longest + 16)


def _variables(config: ModelConfig, weights: Arrays, positions: int | None) -> Variables:
    embedding = weights["embedding"]
    found: Variables = {
        "encoder/embeddings_0/weight": embedding,
        "decoder/embeddings/weight": embedding,
        "decoder/projection/weight": weights.get("unembedding", embedding),
    }
    if config.output_bias:
        found["decoder/projection/bias"] = weights["output_bias"]
    shared: Variables = {
        "num_heads": np.int16(config.heads),
        "pre_norm": np.int8(config.norm == "pre"),
        "activation": np.int8(ACTIVATIONS[config.activation]),
        "scale_embeddings": np.int8(True),
    }
    if positions:
        table = ENCODINGS[config.positions](range(positions), config.dim)
        shared["position_encodings/encodings"] = table.astype(np.float32)
    for stack, layers in [("encoder", config.encoder_layers), ("decoder", config.decoder_layers)]:
        found |= _within(stack, shared) | _module(weights, f"{stack}_norm", f"{stack}/layer_norm")
        for index in range(layers):
            found |= _within(f"{stack}/layer_{index}", _layer(config, weights, stack, index))
    return found


def _layer(config: ModelConfig, weights: Arrays, stack: str, index: int) -> Variables:
    scale = np.float32(config.d_k**-0.5)  # by itself, it would take dim / heads for d_k
    own: Variables = {"queries_scale": scale}
    if config.positions == "rotary":
        own["rotary_dim"] = np.int32(0)  # all of a head's features
        own["rotary_interleave"], own["rotary_base"] = np.int8(True), np.float32(10000)
    elif config.positions == "relative":
        own["relative_attention_bias"] = weights[f"{stack}_bias.weight"]
        own["relative_attention_max_distance"] = np.int32(config.max_distance)
    found = _within("self_attention", own)
    if stack == "decoder":
        found["attention/queries_scale"] = scale
    for ours, theirs in NAMES.items():
        found |= _module(weights, f"{stack}.{index}.{ours}", theirs)
    return found


def _module(weights: Arrays, ours: str, theirs: str) -> Variables:
    """The weight and the bias of a linear map or a norm, as far as the model has them."""
    parts = ("gamma", "beta") if ours.endswith("norm") else ("weight", "bias")
    names = zip((f"{ours}.weight", f"{ours}.bias"), parts, strict=True)
    return {f"{theirs}/{part}": weights[name] for name, part in names if name in weights}


def _within(scope: str, variables: Variables) -> Variables:
    return {f"{scope}/{name}": value for name, value in variables.items()}


def _in_int8(variables: Variables) -> Variables:
    matrices = {name: each for name, each in variables.items() if name.endswith("/weight")}
    by_identity = {id(each): quantised(each) for each in matrices.values()}  # tied ones stay tied
    found = dict(variables)
    for name, each in matrices.items():
        found[name], found[f"{name}_scale"] = by_identity[id(each)]
    return found


def quantised(weight: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """A matrix in whole numbers, and what each row was multiplied by.

    On x86 processors without VNNI, CTranslate2 adds two products of an activation (0 to 255) and a
    weight in 16 bits. Its own quantisation lets weights reach 127, so that sum can overflow.
    """
    scales = LARGEST_INT8 / np.abs(weight).max(axis=1).clip(min=1e-20)
    return np.rint(weight * scales[:, None]).astype(np.int8), scales.astype(np.float32)


def _serialise(variables: Variables) -> Iterator[bytes | memoryview]:
    """model.bin. An array with several names is stored under the first, and the others follow."""
    firsts: dict[int, str] = {}
    aliases = {}
    for name, each in sorted(variables.items()):
        if each.ndim and (first := firsts.setdefault(id(each), name)) != name:
            aliases[name] = first
    stored = sorted(variables.keys() - aliases.keys())
    yield struct.pack("<I", FILE_VERSION) + _string(SPEC)
    yield struct.pack("<II", SPEC_REVISION, len(stored))
    for name in stored:
        each = variables[name]
        about = each.ndim, *each.shape, TYPES.index(each.dtype.name), each.nbytes
        yield _string(name) + struct.pack(f"<B{each.ndim}IBI", *about)
        yield np.ascontiguousarray(each).data
    yield struct.pack("<I", len(aliases))
    yield from (_string(name) + _string(first) for name, first in aliases.items())


def _string(text: str) -> bytes:
    return struct.pack("<H", len(text) + 1) + text.encode("ascii") + b"\0"
