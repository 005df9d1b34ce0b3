"""export.json: what an exported folder says about itself. CTranslate2 does not read it."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from mtrain.config.values import Count
from mtrain.storage.model_card import TOKENIZER, ModelCard, read_versioned

EXPORT_VERSION = 1

EXPORT_CARD = "export.json"
CONVERTED_FILES = ("model.bin", "config.json", "shared_vocabulary.json")  # CTranslate2's own
EXPORT_FILES = (EXPORT_CARD, TOKENIZER, *CONVERTED_FILES)


class ExportCard(BaseModel, frozen=True):
    format_version: int = EXPORT_VERSION
    precision: Literal["float32", "int8"]
    positions: Count | None  # rows of the table of sinusoids, which bound a text's length
    sha256: dict[str, str]  # of each of CTranslate2's files
    model: ModelCard  # of the model that it was made from


def is_export(folder: Path) -> bool:
    return (folder / EXPORT_CARD).is_file()


def read_export_card(folder: Path) -> ExportCard:
    return read_versioned(folder / EXPORT_CARD, ExportCard, EXPORT_VERSION)
