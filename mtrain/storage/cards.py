"""The cards, model.json and export.json, which describe their folder. They need no torch."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, ValidationError

from mtrain.config.schema import DecodeConfig, ModelConfig
from mtrain.config.values import Count, Seed
from mtrain.errors import InputError
from mtrain.files import open_input, write_bytes, write_json
from mtrain.filesystem import backup_of
from mtrain.languages import LanguagePair
from mtrain.storage.directions import Direction, Directions
from mtrain.storage.histories import History
from mtrain.storage.migrations import ChangedFile, Fields, migrate_export_card, migrate_model_card
from mtrain.text.pretrained_tokenizer import SOURCE_TOKENIZER, PretrainedTokenizer, hash_of
from mtrain.text.prompts import PromptTable
from mtrain.text.tags import Family
from mtrain.text.tokenizer import TOKENIZER, Prompts, SentencePieceTokenizer, Tokenizer

# Raise a version whenever a released card gets a new key, and add a step to migrations.py.
MODEL_VERSION = 2
EXPORT_VERSION = 2

CARD = "model.json"
WEIGHTS = "model.safetensors"
TOKENIZER_FILES = (TOKENIZER, SOURCE_TOKENIZER)  # only a Marian model has the second
MEMORY = "memory.jsonl"  # only with data.fuzzy_matches
WORD_TABLES = "word-table.safetensors"  # only with an estimate of the quality
MODEL_FILES = (CARD, WEIGHTS, *TOKENIZER_FILES, MEMORY, WORD_TABLES)
MODEL_IN_RUN = "model"

EXPORT_CARD = "export.json"
CONVERTED_FILES = ("model.bin", "config.json", "shared_vocabulary.json")  # CTranslate2's own
EXPORT_FILES = (EXPORT_CARD, *TOKENIZER_FILES, MEMORY, WORD_TABLES, *CONVERTED_FILES)

Card = TypeVar("Card", bound=BaseModel)


class Damaged(InputError):
    """A file of a model is missing, or is not as mtrain wrote it."""


class Origin(BaseModel, frozen=True):
    """The pretrained model that a model is, or was fine-tuned from.

    Other keys are ignored, such as the prompts that `write_export_card` repeats here.
    """

    name: str
    revision: str | None = None  # a commit on the hub
    license: str | None = None
    family: Family

    def describe_license(self) -> str:
        if not self.license:
            return "not stated in its files"
        return self.license + ", which forbids commercial use" * ("-nc" in self.license)


class ModelCard(Direction, frozen=True):
    """The fields that it inherits are those of its default direction."""

    format_version: int = MODEL_VERSION
    model: ModelConfig
    seed: Seed  # of the `random` attention pattern
    decode: DecodeConfig  # the defaults for translating
    tokenizer_sha256: str
    has_checksum: bool = False  # whether the header of its weights must hold one
    other_directions: tuple[Direction, ...] = ()
    prompt_table: PromptTable = PromptTable()  # empty if it has only the directions above
    origin: Origin | None = None
    new_tokens: tuple[int, ...] = ()  # that the last fine-tuning added to a pretrained vocabulary
    word_tables_xxh3: str | None = None
    history: History | None = None

    @property
    def directions(self) -> Directions:
        default = Direction(**{key: getattr(self, key) for key in Direction.model_fields})
        return Directions([default, *self.other_directions], self.prompt_table)

    @property
    def prompts(self) -> Prompts:
        """Those of the default direction."""
        return self.directions.prompts(self.languages) or Prompts()

    def translates(self, languages: LanguagePair) -> bool:
        return self.directions.prompts(languages) is not None

    def towards(self, source_lang: str | None, target_lang: str | None, name: object) -> Self:
        """The card with another default direction. The arguments are those of `choose`."""
        directions = self.directions
        chosen = directions.choose(source_lang, target_lang, name)
        learned = directions.learned if chosen in directions.learned else ()
        others = tuple(each for each in learned if each != chosen)
        return self.model_copy(update={**dict(chosen), "other_directions": others})

    def with_direction(self, direction: Direction, **changes: object) -> Self:
        """The card with some other values for one of the directions that it has learned."""
        if direction.languages == self.languages:
            return self.model_copy(update=changes)
        others = (
            each.model_copy(update=changes) if each.languages == direction.languages else each
            for each in self.other_directions
        )
        return self.model_copy(update={"other_directions": tuple(others)})

    def with_history(self, history: History | None) -> Self:
        return self.model_copy(update={"history": history})

    def as_file(self) -> bytes:
        return f"{self.model_dump_json(indent=2)}\n".encode()

    @property
    def own_memory(self) -> str | None:
        """The SHA-256 of the folder's memory, whichever direction it belongs to."""
        return next((x.memory_sha256 for x in self.directions.learned if x.memory_sha256), None)

    def without_memory(self) -> Self:
        return self._in_all_directions(memory_sha256=None)

    def without_estimates(self) -> Self:
        return self._in_all_directions(estimate=None).model_copy(update={"word_tables_xxh3": None})

    def _in_all_directions(self, **changes: object) -> Self:
        others = tuple(each.model_copy(update=changes) for each in self.other_directions)
        return self.model_copy(update={**changes, "other_directions": others})

    @property
    def absent_files(self) -> set[str]:
        """Those that only some models have, and this one has not."""
        has = {MEMORY: self.own_memory, WORD_TABLES: self.word_tables_xxh3}
        return {
            x for x in (*TOKENIZER_FILES, *has) if not (has.get(x) or x in self.tokenizer_files)
        }

    @property
    def tokenizer_files(self) -> tuple[str, ...]:
        return TOKENIZER_FILES if self.origin and self.origin.family == "marian" else (TOKENIZER,)


class ExportCard(BaseModel, frozen=True, extra="forbid"):
    """CTranslate2 itself does not read this."""

    format_version: int = EXPORT_VERSION
    precision: Literal["float32", "int8"]
    positions: Count | None  # rows of the table of sinusoids, which limit a text's length
    xxh3: dict[str, str]  # of each of CTranslate2's files; SHA-256 would slow loading
    model: ModelCard  # of the model that it was made from


def is_export(folder: Path) -> bool:
    return (folder / EXPORT_CARD).is_file()


def find_model(ckpt: Path) -> Path:
    """The model folder that `--ckpt` means: the folder itself, or a run's best model."""
    for folder in (ckpt, ckpt / MODEL_IN_RUN):
        if (folder / CARD).is_file():
            return folder
    if backup_of(ckpt).is_dir() and not ckpt.exists():
        raise InputError(
            f"An export to {ckpt} was interrupted. The earlier one is in {backup_of(ckpt)}: give "
            "that folder, or export again."
        )
    if ckpt.is_dir():
        problem = f"there is no {CARD} or {MODEL_IN_RUN}/{CARD} in it"
    else:
        problem = "it is a file" if ckpt.exists() else "there is no such folder"
    raise InputError(
        f"{ckpt} is not an mtrain model: {problem}. Give a run folder that `mtrain train` has "
        "saved a model in, a model folder, a folder saved by transformers, or hf:ORG/NAME."
    )


def read_card(folder: Path) -> ModelCard:
    """The card of the model in a model folder, or in an exported folder."""
    if is_export(folder):
        return read_export_card(folder).model
    return _read(folder / CARD, ModelCard, migrate_model_card)


def write_card(folder: Path, card: ModelCard) -> None:
    write_bytes(folder / CARD, card.as_file())


def read_export_card(folder: Path) -> ExportCard:
    return _read(folder / EXPORT_CARD, ExportCard, migrate_export_card)


def write_export_card(folder: Path, card: ExportCard) -> None:
    fields = card.model_dump(mode="json")
    if origin := fields["model"]["origin"]:  # the manual tells other programs to look here
        origin["directions"] = fields["model"]["prompt_table"]["rows"]
    write_json(folder / EXPORT_CARD, fields)


def load_tokenizer(folder: Path, card: ModelCard) -> Tokenizer:
    """Its bytes are checked first, since SentencePiece fails in many ways on damaged ones."""
    files = {name: read_file(folder / name) for name in card.tokenizer_files}
    if hash_of(files) != card.tokenizer_sha256:
        either = " or ".join(["it", *card.tokenizer_files[1:]])
        reason = f"{either} is not the tokenizer that the model learned with"
        raise damaged(folder / TOKENIZER, reason)
    if card.origin:
        return PretrainedTokenizer(files).with_prompts(card.prompts)
    return SentencePieceTokenizer(files[TOKENIZER]).with_prompts(card.prompts)


def read_memory(folder: Path, sha256: str) -> bytes:
    content = read_file(folder / MEMORY)
    if hashlib.sha256(content).hexdigest() != sha256:
        raise damaged(folder / MEMORY, "it has changed; give your own pairs with --memory")
    return content


def damaged(path: Path, reason: str) -> Damaged:
    problem = f"{path} is damaged or not from mtrain ({reason})."
    return Damaged(problem, "Copy the whole model folder again.")


def read_file(path: Path) -> bytes:
    if not path.is_file():
        raise damaged(path, "there is no such file")
    with open_input(path) as stream:
        return stream.read()


def _read(path: Path, kind: type[Card], migrate: Callable[[Fields, Path], Fields]) -> Card:
    try:
        fields = json.loads(read_file(path))
    except (ValueError, RecursionError) as error:
        raise damaged(path, str(error)) from None
    _check_version(path, fields, kind)
    if kind is ExportCard:
        _check_version(path, fields.get("model"), ModelCard)
    try:
        return kind.model_validate(migrate(fields, path.parent))
    except ValidationError as failure:
        raise _invalid(path, failure) from None
    except ChangedFile as changed:
        raise damaged(changed.args[0], "wrong checksum") from None
    except (AttributeError, KeyError, TypeError) as error:  # from a step of a migration
        raise damaged(path, f"a key is missing or has the wrong form: {error}") from None


def _check_version(path: Path, fields: object, kind: type[BaseModel]) -> None:
    newest = kind.model_fields["format_version"].default
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if not isinstance(version, int):
        raise damaged(path, "it has no format_version")
    if version > newest:
        problem = f"{path} has format version {version}, and this mtrain reads up to {newest}."
        raise InputError(problem, "Upgrade mtrain.")


def _invalid(path: Path, failure: ValidationError) -> InputError:
    first = failure.errors()[0]
    place = ".".join(map(str, first["loc"]))
    if first["type"] in ("extra_forbidden", "unknown_key"):  # the second is a config section's
        key = f"{place}.{first['ctx']['key']}" if "ctx" in first else place
        problem = f"{path} has the key {key}, which this mtrain does not know."
        return InputError(problem, "Upgrade mtrain, or correct the key if you have added it.")
    return damaged(path, f"{place}: {first['msg']}")
