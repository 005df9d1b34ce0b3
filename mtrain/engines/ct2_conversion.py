"""Converting the Transformer's weights to CTranslate2's names, and to int8."""

from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from xxhash import xxh3_128_hexdigest

from mtrain.config.schema import MAX_SUBWORDS
from mtrain.files import write_bytes
from mtrain.model.attention import MultiHeadAttention
from mtrain.model.layers import Residual
from mtrain.model.positions import ENCODINGS, RelativeBias
from mtrain.model.transformer import Transformer
from mtrain.storage.cards import CONVERTED_FILES, ExportCard, ModelCard, write_export_card
from mtrain.storage.models import TrainedModel

Spec = Any  # ctranslate2 has no annotations

ACTIVATIONS = {
    "relu": "RELU",
    "gelu": "GELU",
    "silu": "SWISH",
    "swiglu": "SWISH",
    "geglu": "GELUTanh",
}
MIN_POSITIONS = 1024
LARGEST_INT8 = 64  # 2 * 255 * 64 is under 2^15


def convert(model: TrainedModel, folder: Path, int8: bool) -> None:
    """Write an exported model into an empty folder."""
    positions = _count_positions(model.card)
    spec = _describe(model.transformer, positions)
    pieces = model.tokenizer.vocabulary()
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.bos_token = spec.config.decoder_start_token = pieces[model.tokenizer.start]
    spec.config.eos_token = pieces[model.tokenizer.end]
    if spec.config.unk_token not in pieces:  # or CTranslate2 would add it to the vocabulary
        spec.config.unk_token = spec.config.bos_token
    spec.config.add_source_eos = True
    if int8:
        ctranslate2.specs.model_spec.visit_spec(spec, _quantise)
    spec.validate()
    spec.optimize()  # stores the tied matrices once
    spec.save(str(folder))
    card = ExportCard(
        precision="int8" if int8 else "float32",
        positions=positions,
        xxh3={name: xxh3_128_hexdigest((folder / name).read_bytes()) for name in CONVERTED_FILES},
        model=model.card,
    )
    for name, content in model.text_files.items():
        write_bytes(folder / name, content)
    write_export_card(folder, card)


def _quantise(spec: Spec, name: str, value: Any) -> None:
    if name.endswith("/weight"):
        spec.weight, spec.weight_scale = quantised(value)


def _count_positions(card: ModelCard) -> int | None:
    """CTranslate2's sinusoids differ from ours, so it gets ours as a table of this many rows."""
    if card.model.positions not in ENCODINGS:
        return None
    longest = max(
        max(x.long_source, min(x.longest_target, MAX_SUBWORDS // 2))
        for x in card.directions.learned
    )
    return max(MIN_POSITIONS, 2 * longest + 16)


def _describe(transformer: Transformer, positions: int | None) -> Spec:
    config, specs = transformer.config, ctranslate2.specs
    shared = {
        "num_heads": config.heads,
        "pre_norm": config.norm == "pre",
        "activation": specs.Activation[ACTIVATIONS[config.activation]],
        "ffn_glu": config.is_gated,
        "rotary_dim": 0 if config.positions == "rotary" else None,  # 0 is all of a head's features
        "relative_attention_bias": config.positions == "relative",
        "rms_norm": config.norm_type == "rms",
    }
    encoder = specs.TransformerEncoderSpec(config.encoder_layers, **shared)
    decoder = specs.TransformerDecoderSpec(config.decoder_layers, **shared)
    encoder.embeddings[0].weight = decoder.embeddings.weight = _array(transformer.embedding)
    _copy_linear(decoder.projection, *transformer.output_layer())
    for stack, layers, norm, relative in [
        (encoder, transformer.encoder, transformer.encoder_norm, transformer.encoder_bias),
        (decoder, transformer.decoder, transformer.decoder_norm, transformer.decoder_bias),
    ]:
        if positions:
            table = ENCODINGS[config.positions](range(positions), config.dim)
            stack.position_encodings.encodings = _array(table)
        if config.norm == "pre":
            _copy_norm(stack.layer_norm, norm)
        for theirs, ours in zip(stack.layer, layers, strict=True):
            _copy_layer(theirs, ours, relative)
    spec = specs.TransformerSpec(encoder, decoder)
    spec.config.layer_norm_epsilon = config.norm_eps
    return spec


def _copy_layer(spec: Spec, layer: Any, relative: RelativeBias | None) -> None:
    own = spec.self_attention
    if relative:
        own.relative_attention_bias = _array(relative.weight)
        own.relative_attention_max_distance = np.int32(relative.max_distance)
    _copy_sublayer(own, layer.self_attention, query_key_value=own.linear[0], output=own.linear[1])
    if hasattr(layer, "cross_attention"):
        linears = dict(zip(("query", "key_value", "output"), spec.attention.linear, strict=True))
        _copy_sublayer(spec.attention, layer.cross_attention, **linears)
    gate = {"w3": spec.ffn.linear_0_noact} if layer.feed_forward.sublayer.w3 else {}
    _copy_sublayer(spec.ffn, layer.feed_forward, w1=spec.ffn.linear_0, w2=spec.ffn.linear_1, **gate)


def _copy_sublayer(spec: Spec, residual: Residual, **linears: Spec) -> None:
    if isinstance(heads := residual.sublayer, MultiHeadAttention):
        # By itself, it would take dim / heads for d_k.
        spec.queries_scale = np.float32((heads.width / heads.head_count) ** -0.5)
    _copy_norm(spec.layer_norm, residual.norm)
    for name, theirs in linears.items():
        ours = getattr(residual.sublayer, name)
        _copy_linear(theirs, ours.weight, ours.bias)


def _copy_linear(spec: Spec, weight: Tensor, bias: Tensor | None) -> None:
    spec.weight = _array(weight)
    if bias is not None:
        spec.bias = _array(bias)


def _copy_norm(spec: Spec, norm: Any) -> None:
    spec.gamma = _array(norm.weight)
    if isinstance(norm, nn.LayerNorm):
        spec.beta = _array(norm.bias)


def _array(tensor: Tensor) -> Any:
    return tensor.detach().float().numpy()


def quantised(weight: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """A matrix in whole numbers, and what each row was multiplied by.

    On x86 processors without VNNI, CTranslate2 adds two products of an activation (0 to 255) and a
    weight in 16 bits. Its own quantisation lets weights reach 127, so that sum can overflow.
    """
    scales = LARGEST_INT8 / np.abs(weight).max(axis=1).clip(min=1e-20)
    return np.rint(weight * scales[:, None]).astype(np.int8), scales.astype(np.float32)
