"""Reading a folder that transformers has saved, as if it were one of our model folders."""

import json
import logging
import re
import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from mtrain.config.schema import DecodeConfig, ModelConfig
from mtrain.errors import InputError, is_out_of_memory, missing_extra
from mtrain.languages import UNDETERMINED
from mtrain.pretrained.families import MODEL_TYPES, VocabularyMatrices, read_config
from mtrain.pretrained.hub import Snapshot
from mtrain.storage.cards import ModelCard, Origin
from mtrain.text.pretrained_tokenizer import SOURCE_TOKENIZER, PretrainedTokenizer
from mtrain.text.prompts import PromptTable
from mtrain.text.tokenizer import TOKENIZER

if TYPE_CHECKING:
    from mtrain.storage.models import TrainedModel

log = logging.getLogger(__name__)

CONFIG = "config.json"
DEFAULT_LANGUAGES = "mtrain_languages"  # a key in it
TOKENIZER_FILES = ("tokenizer.json", "*.model", "*.spm")
SUPPORTED = "mtrain reads Marian (OPUS-MT), M2M100, NLLB and T5 (with Flan-T5, mT5 and MADLAD)."
# These models learned from sentences, and their files don't say how long those were.
LENGTHS = {"median_source": 32, "long_source": 200, "longest_target": 512, "length_ratio": 1.5}


@dataclass(frozen=True)
class Pretrained:
    """A model of transformers, read and checked except for its weights."""

    folder: Path
    card: ModelCard
    tokenizer: PretrainedTokenizer
    matrices: VocabularyMatrices
    snapshot: Snapshot | None  # if it is from the hub

    @classmethod
    def read(cls, folder: Path, snapshot: Snapshot | None = None) -> "Pretrained":
        name = f"hf:{snapshot.name}" if snapshot else str(folder)
        _check_architecture(folder / CONFIG, name)
        require_transformers()
        try:
            with warnings.catch_warnings(action="ignore"):  # Marian's asks for a package it skips
                return cls._read(folder, snapshot)
        except Exception as error:  # transformers raises many kinds for files that it can't read
            if is_out_of_memory(error):
                raise
            raise _unusable(name, error) from None

    @classmethod
    def _read(cls, folder: Path, snapshot: Snapshot | None) -> "Pretrained":
        from transformers import AutoConfig, AutoTokenizer

        from mtrain.pretrained.tokenizers import read_prompts, read_tokenizer

        local: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        config = AutoConfig.from_pretrained(folder, **local)
        shape = ModelConfig(**read_config(config))
        if not any(any(folder.glob(pattern)) for pattern in TOKENIZER_FILES):
            raise ValueError("it has no tokenizer. Save that into the same folder")
        theirs = AutoTokenizer.from_pretrained(folder, **local)
        tokenizer = read_tokenizer(theirs, config)
        family, table = read_prompts(theirs, config, tokenizer.vocabulary())
        origin = Origin(
            name=snapshot.name if snapshot else folder.resolve().name,
            revision=snapshot.commit if snapshot else None,
            license=_read_license(folder / "README.md"),
            family=family,
        )
        _check_agreement(theirs, tokenizer, table, origin.name)
        source, target = _default_languages(config, table)
        card = ModelCard(
            source_lang=source,
            target_lang=target,
            model=shape,
            seed=0,
            decode=DecodeConfig(),
            tokenizer_sha256=tokenizer.sha256,
            copying="as_written",
            prompt_table=table,
            origin=origin,
            **LENGTHS,  # type: ignore[arg-type]
        )
        tokenizer = tokenizer.with_prompts(card.prompts)
        return cls(folder, card, tokenizer, VocabularyMatrices.of(config), snapshot)

    def load(self) -> "TrainedModel":
        from mtrain.pretrained.weights import read_weights  # late: it needs torch
        from mtrain.storage.models import TrainedModel, assemble

        if self.snapshot:
            self.snapshot.fetch_weights()
        try:
            weights = read_weights(self.folder, self.card.model, self.matrices)
            transformer = assemble(self.card, self.tokenizer.size, weights)
        except (ValueError, RuntimeError) as error:
            if is_out_of_memory(error):
                raise
            misfit = ValueError(f"its weights don't have the shapes that {CONFIG} gives")
            raise _unusable(
                self.folder, error if isinstance(error, ValueError) else misfit
            ) from None
        return TrainedModel(self.card, self.tokenizer, transformer.eval())


def require_transformers() -> None:
    if not find_spec("transformers"):
        raise missing_extra("Pretrained models need transformers.", "pretrained")


def _check_architecture(path: Path, name: str) -> None:
    """This needs no transformers, which takes seconds to import."""
    try:
        config = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{name} has no {CONFIG} that can be read ({error}). {SUPPORTED}"
        ) from None
    if (kind := config.get("model_type")) not in MODEL_TYPES:
        found = f"is a model of the type {kind}" if kind else f"has no model_type in its {CONFIG}"
        raise InputError(f"{name} {found}. {SUPPORTED}")
    if config.get("auto_map"):
        raise InputError(f"{name} needs code of its own, which mtrain never runs. {SUPPORTED}")


def _check_agreement(theirs: Any, ours: PretrainedTokenizer, table: PromptTable, name: str) -> None:
    """A tokenizer may have steps that SentencePiece lacks, such as making all letters small."""
    from mtrain.pretrained.trimming import read_protos  # late: translating needs no protobuf
    from mtrain.text.new_subwords import Piece

    # Marian's vocabulary also has the target's subwords, which no source is made of.
    protos = read_protos(ours)
    reader = protos[SOURCE_TOKENIZER if SOURCE_TOKENIZER in protos else TOKENIZER]
    pieces = (each.piece for each in reader.pieces if each.type == Piece.NORMAL)
    words = [each for each in pieces if each[0] == "▁" and each[1:].isalpha()]
    text = "".join(words[:: 1 + len(words) // 20]).replace("▁", " ").strip()
    first = 1 if table.tags_both_sides else 0  # after the tag
    if theirs(text).input_ids[first:] != ours.encode_source([text])[0]:
        log.warning(
            f"The tokenizer of {name} splits text in a way that mtrain can't follow "
            "exactly, so translations may be worse than with transformers."
        )


def _default_languages(config: Any, table: PromptTable) -> list[str]:
    """The direction that mtrain exported the model with, or else each side's only language."""
    only = [x[0] if len(x) == 1 else UNDETERMINED for x in (table.sources, table.targets)]
    return getattr(config, DEFAULT_LANGUAGES, only)


def _read_license(readme: Path) -> str | None:
    """From the YAML at the top of a model card."""
    text = readme.read_text("utf-8-sig", errors="replace") if readme.is_file() else ""
    header = re.match(r"\s*---\n(.*?)\n---", text, re.DOTALL)
    line = re.search(r"^license:\s*(?:- *)?[\"']?([\w.+-]+)", header[1] if header else "", re.M)
    return line[1] if line else None


def _unusable(name: object, error: Exception) -> InputError:
    cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return InputError(f"Cannot use {name}: {cause[:300]}. {SUPPORTED}")
