"""The cards, model.json and export.json, which describe their folder. They need no torch."""

import json
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from mtrain.config.schema import DecodeConfig, ModelConfig
from mtrain.config.values import Count, Language, Seed
from mtrain.errors import InputError
from mtrain.files import open_input
from mtrain.text.lexicon import Lexicon

MODEL_VERSION = 1
EXPORT_VERSION = 1
LONG_SENTENCE = 64  # subwords

CARD = "model.json"
TOKENIZER = "tokenizer.model"
WEIGHTS = "model.safetensors"
MODEL_FILES = (CARD, WEIGHTS, TOKENIZER)
MODEL_IN_RUN = "model"

EXPORT_CARD = "export.json"
CONVERTED_FILES = ("model.bin", "config.json", "shared_vocabulary.json")  # CTranslate2's own
EXPORT_FILES = (EXPORT_CARD, TOKENIZER, *CONVERTED_FILES)

Card = TypeVar("Card", bound=BaseModel)


class ModelCard(BaseModel, frozen=True):
    format_version: int = MODEL_VERSION
    source_lang: Language
    target_lang: Language
    model: ModelConfig
    seed: Seed  # of the `random` attention pattern
    decode: DecodeConfig  # the defaults for translating
    tokenizer_sha256: str
    median_source: Count  # in training, in subwords
    long_source: Count  # 99.9% of the sources were no longer
    longest_target: Count
    length_ratio: Annotated[float, Field(gt=0, allow_inf_nan=False)]  # target / source subwords
    letterless_sources: bool | None = None  # whether most had no letters; older cards don't say
    reserved_tokens: bool = False  # whether it has learned to place them
    lexicon: Lexicon | None = None  # None if its sources were not cleaned by `clean_source`

    @property
    def reads_sentences(self) -> bool:
        """False for a model that was trained on whole documents."""
        return self.median_source <= LONG_SENTENCE

    @property
    def languages(self) -> tuple[str, str]:
        return self.source_lang, self.target_lang


class ExportCard(BaseModel, frozen=True):
    """CTranslate2 itself does not read this."""

    format_version: int = EXPORT_VERSION
    precision: Literal["float32", "int8"]
    positions: Count | None  # rows of the table of sinusoids, which limit a text's length
    sha256: dict[str, str]  # of each of CTranslate2's files
    model: ModelCard  # of the model that it was made from


def is_export(folder: Path) -> bool:
    return (folder / EXPORT_CARD).is_file()


def find_model(ckpt: Path) -> Path:
    """The model folder that `--ckpt` means: the folder itself, or a run's best model."""
    for folder in (ckpt, ckpt / MODEL_IN_RUN):
        if (folder / CARD).is_file():
            return folder
    if ckpt.is_dir():
        problem = f"there is no {CARD} or {MODEL_IN_RUN}/{CARD} in it"
    else:
        problem = "it is a file" if ckpt.exists() else "there is no such folder"
    raise InputError(
        f"{ckpt} is not an mtrain model: {problem}. Give a run folder that `mtrain train` has "
        "saved a model in, or a model folder."
    )


def read_card(folder: Path) -> ModelCard:
    """The card of the model in a model folder, or in an exported folder."""
    return read_export_card(folder).model if is_export(folder) else _read(folder / CARD, ModelCard)


def read_export_card(folder: Path) -> ExportCard:
    return _read(folder / EXPORT_CARD, ExportCard)


def damaged(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path} is damaged or not from mtrain ({reason}). Copy the whole model folder again."
    )


def _read(path: Path, kind: type[Card]) -> Card:
    newest = kind.model_fields["format_version"].default
    with open_input(path) as stream:
        try:
            fields = json.load(stream)
        except (ValueError, RecursionError) as error:
            raise damaged(path, str(error)) from None
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if not isinstance(version, int):
        raise damaged(path, "it has no format_version")
    if version > newest:
        raise InputError(
            f"{path} has format version {version}, and this mtrain reads up to {newest}. "
            "Upgrade mtrain."
        )
    try:
        return kind.model_validate(fields)
    except ValidationError as failure:
        first = failure.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
