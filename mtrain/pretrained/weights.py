"""Weights from the files of transformers, and back under their names."""

import json
import logging
import pickle
from collections.abc import Iterator, Mapping
from pathlib import Path

import torch
from torch import Tensor

from mtrain.config.schema import ModelConfig
from mtrain.errors import InputError, is_out_of_memory
from mtrain.pretrained.families import VocabularyMatrices, embedding_names, is_t5, weight_names
from mtrain.pretrained.hub import WEIGHT_FILES
from mtrain.storage.models import StoredTensors

log = logging.getLogger(__name__)

OUTPUT, OUTPUT_BIAS = "lm_head.weight", "final_logits_bias"


def read_weights(
    folder: Path, config: ModelConfig, matrices: VocabularyMatrices
) -> dict[str, Tensor]:
    """Our `state_dict`. Raises ValueError."""
    stored = {name: shard for shard in map(_open, _weight_files(folder)) for name in shard}

    def take(name: str) -> Tensor:
        if name not in stored:
            raise ValueError(f"its weights lack {name}")
        shard = stored[name]  # one that torch has loaded whole gives up its memory bit by bit
        return (shard.pop(name) if isinstance(shard, dict) else shard[name]).float()

    names = embedding_names(config)
    first, *copies = [name for name in [*names, OUTPUT] if name in stored] or names[:1]
    embedding = output = take(first)
    for name in copies:
        matrix = take(name)
        if name == OUTPUT and not matrices.is_shared:
            output = matrix
        elif not matrix.equal(embedding):
            if not matrices.is_shared:
                raise ValueError(f"its {name} differs from its {first}")
            # Some OPUS-MT files hold a matrix here that was never trained.
            log.warning(f"{folder}: {name} is left out, since its config ties it to {first}.")
    weights = {} if config.tied_output else {"unembedding": output * matrices.output_factor}
    weights["embedding"] = embedding.mul_(matrices.input_factor)
    if config.output_bias:
        has_one = OUTPUT_BIAS in stored
        weights["output_bias"] = take(OUTPUT_BIAS)[0] if has_one else torch.zeros(len(embedding))
    for ours, (head, *rest), factor in weight_names(config):
        weights[ours] = torch.cat([take(head) * factor, *map(take, rest)])
    return weights


def their_weights(weights: dict[str, Tensor], config: ModelConfig) -> Iterator[tuple[str, Tensor]]:
    """For the config that `write_config` makes. This uses up `weights`, to save memory."""
    embedding = weights.pop("embedding").mul_(config.dim**0.5 if is_t5(config) else 1)
    # Without tie_word_embeddings, Marian and M2M100 don't share their two embeddings either.
    for name in embedding_names(config)[: 1 if config.tied_output or is_t5(config) else None]:
        yield name, embedding
    if not config.tied_output:
        yield OUTPUT, weights.pop("unembedding")
    if config.output_bias:
        yield OUTPUT_BIAS, weights.pop("output_bias")[None]
    for ours, theirs, factor in weight_names(config):
        parts = weights.pop(ours).chunk(len(theirs))
        parts[0].div_(factor)
        yield from zip(theirs, parts, strict=True)


def _weight_files(folder: Path) -> list[Path]:
    for single in WEIGHT_FILES:
        if (folder / single).is_file():
            return [folder / single]
        if (index := folder / f"{single}.index.json").is_file():
            try:
                shards = set(json.loads(index.read_bytes())["weight_map"].values())
                return [folder / Path(name).name for name in sorted(shards)]
            except (ValueError, LookupError, TypeError, AttributeError):
                raise ValueError(f"its {index.name} is damaged") from None
    raise ValueError(f"it has no {' or '.join(WEIGHT_FILES)}")


def _open(path: Path) -> Mapping[str, Tensor]:
    try:
        if path.suffix == ".safetensors":
            return StoredTensors(path)
        return dict(torch.load(path, "cpu", weights_only=True))
    except pickle.UnpicklingError:
        raise InputError(
            f"{path} holds more than tensors, or is damaged. mtrain never runs code from a model: "
            "use a copy that was saved as safetensors."
        ) from None
    except Exception as error:  # a damaged file raises many kinds
        if is_out_of_memory(error):
            raise
        cause = str(error).partition("\n")[0].partition(". ")[0] or "it is cut off"
        raise InputError(f"{path} can't be read ({cause}). Get the whole file again.") from None
