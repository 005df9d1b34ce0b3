"""export.json: what an exported folder says about itself. CTranslate2 does not read it."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from mtrain.config.values import Count
from mtrain.errors import InputError
from mtrain.files import open_input
from mtrain.storage.model_card import TOKENIZER, ModelCard, damaged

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
    path = folder / EXPORT_CARD
    try:
        with open_input(path) as stream:
            fields = json.load(stream)
        if (version := fields["format_version"]) > EXPORT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this mtrain reads up to "
                f"{EXPORT_VERSION}. Upgrade mtrain."
            )
        return ExportCard.model_validate(fields)
    except ValidationError as failure:
        first = failure.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise damaged(path, "it is no JSON object with a format_version") from None
