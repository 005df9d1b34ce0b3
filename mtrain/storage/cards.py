"""The cards, model.json and export.json, which describe their folder. They need no torch."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator

from mtrain.config.schema import DecodeConfig, ModelConfig
from mtrain.config.values import Count, Language, Seed
from mtrain.copying.lexicon import Lexicon
from mtrain.errors import InputError
from mtrain.files import open_input
from mtrain.filesystem import backup_of
from mtrain.languages import Fit, LanguagePair, fit
from mtrain.storage.migrations import migrate_model_card
from mtrain.text.directions import Origin
from mtrain.text.language_groups import reads
from mtrain.text.normalize import clean_source
from mtrain.text.pretrained_tokenizer import SOURCE_TOKENIZER, PretrainedTokenizer, hash_of
from mtrain.text.tokenizer import TOKENIZER, Prompts, SentencePieceTokenizer, Tokenizer

MODEL_VERSION = 2
EXPORT_VERSION = 2
LONG_SENTENCE = 64  # subwords

CARD = "model.json"
WEIGHTS = "model.safetensors"
TOKENIZER_FILES = (TOKENIZER, SOURCE_TOKENIZER)  # only a Marian model has the second
MEMORY = "memory.jsonl"  # only with data.fuzzy_matches
MODEL_FILES = (CARD, WEIGHTS, *TOKENIZER_FILES, MEMORY)
MODEL_IN_RUN = "model"

EXPORT_CARD = "export.json"
CONVERTED_FILES = ("model.bin", "config.json", "shared_vocabulary.json")  # CTranslate2's own
EXPORT_FILES = (EXPORT_CARD, *TOKENIZER_FILES, MEMORY, *CONVERTED_FILES)

Card = TypeVar("Card", bound=BaseModel)


class Damaged(InputError):
    """A file of a model is missing, or is not as mtrain wrote it."""

    ADVICE = "Copy the whole model folder again."

    @property
    def finding(self) -> str:
        """The message without its advice, for a caller that has better advice."""
        return str(self).removesuffix(f" {self.ADVICE}")


class LearnedDirection(BaseModel, frozen=True):
    """What a model has learned about one direction."""

    source_lang: Language
    target_lang: Language
    tag: str | None = None  # starts each source, in a model with several target languages
    median_source: Count  # in training, in subwords
    long_source: Count  # 99.9% of the sources were no longer
    longest_target: Count
    length_ratio: Annotated[float, Field(gt=0, allow_inf_nan=False)]  # target / source subwords
    letterless_sources: bool | None = None  # whether most had no letters; older cards don't say
    reserved_tokens: bool = False  # whether it has learned to place them
    lexicon: Lexicon | None = None  # None if its sources were not cleaned by `clean_source`
    training_pairs: Count | None = None
    reads_matches: bool = False  # whether it has learned to edit a near match
    memory_sha256: str | None = None  # of its training pairs, if its folder holds them

    @property
    def languages(self) -> LanguagePair:
        return LanguagePair(self.source_lang, self.target_lang)


class ModelCard(LearnedDirection, frozen=True):
    """The fields that it inherits are those of its default direction."""

    format_version: int = MODEL_VERSION
    model: ModelConfig
    seed: Seed  # of the `random` attention pattern
    decode: DecodeConfig  # the defaults for translating
    tokenizer_sha256: str
    has_checksum: bool = False  # whether the header of its weights must hold one
    other_directions: tuple[LearnedDirection, ...] = ()
    origin: Origin | None = None  # of a pretrained model, which lists its own directions
    new_tokens: tuple[int, ...] = ()  # that the last fine-tuning added to a pretrained vocabulary

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, fields: object) -> object:
        try:
            return migrate_model_card(fields) if isinstance(fields, dict) else fields
        except (AttributeError, KeyError, TypeError):
            raise ValueError("a lexicon or a direction has the wrong form") from None

    @property
    def directions(self) -> list[LearnedDirection]:
        own = {key: getattr(self, key) for key in LearnedDirection.model_fields}
        return [LearnedDirection(**own), *self.other_directions]

    @property
    def own_memory(self) -> str | None:
        """The SHA-256 of the folder's memory, whichever direction it belongs to."""
        return next((x.memory_sha256 for x in self.directions if x.memory_sha256), None)

    def without_memory(self) -> Self:
        gone = {"memory_sha256": None}
        others = tuple(each.model_copy(update=gone) for each in self.other_directions)
        return self.model_copy(update={**gone, "other_directions": others})

    def translates(self, languages: LanguagePair) -> bool:
        return bool(self.origin.prompts(*languages) if self.origin else self._fitting(*languages))

    def towards(self, source_lang: str | None, target_lang: str | None, name: object) -> Self:
        """The card for one direction, where None stands for the default. `name` is for errors."""
        source, target = source_lang or self.source_lang, target_lang or self.target_lang
        if self.origin:
            self.origin.model_copy(update={"name": str(name)}).check(source, target)
            return self.model_copy(update={"source_lang": source, "target_lang": target})
        if self.other_directions:
            chosen = self._choose(source_lang, target_lang, name)
            others = tuple(x for x in self.directions if x.languages != chosen.languages)
            return self.model_copy(update={**dict(chosen), "other_directions": others})
        if fit(self.source_lang, source) is Fit.NONE and not reads(self.source_lang, source):
            problem, flag = f"from {self.source_lang}, not {source}", "--source-lang"
        elif fit(self.target_lang, target) is Fit.NONE:
            problem, flag = f"into {self.target_lang}, not {target}", "--target-lang"
        else:
            return self
        raise InputError(f"{name} translates {problem}. Correct {flag}, or leave it out.")

    def _choose(self, source: str | None, target: str | None, name: object) -> LearnedDirection:
        """A language that is left out is the default one, or else the only one that is possible."""
        exact = self._fitting(source or self.source_lang, target or self.target_lang)
        possible = self._fitting(source, target)
        if exact or len(possible) == 1:
            return (exact or possible)[0]
        known = ", ".join(str(each.languages) for each in possible or self.directions)
        if possible:
            missing = "--target-lang" if source else "--source-lang"
            raise InputError(f"{name} translates {known}. Choose one with {missing}.")
        wanted = " ".join([f"from {source}"] * bool(source) + [f"into {target}"] * bool(target))
        raise InputError(
            f"{name} has not learned to translate {wanted}. It translates {known}. Correct "
            "--source-lang or --target-lang."
        )

    def _fitting(self, source: str | None, target: str | None) -> list[LearnedDirection]:
        """The directions for these languages, the closest first. None stands for any."""

        def fits(each: LearnedDirection) -> list[Fit]:
            sides = [(each.target_lang, target), (each.source_lang, source)]
            return [fit(own, wanted) for own, wanted in sides if wanted]

        return sorted((x for x in self.directions if Fit.NONE not in fits(x)), key=fits)

    @property
    def prompts(self) -> Prompts:
        if self.tag:
            return Prompts((self.tag,))
        return (self.origin and self.origin.prompts(*self.languages)) or Prompts()

    def clean(self, source: str) -> str:
        """The source with the spaces and quotes that the model has learned."""
        return clean_source(source, self.lexicon.quotes) if self.lexicon else source

    @property
    def reads_sentences(self) -> bool:
        """False for a model that was trained on whole documents."""
        return self.median_source <= LONG_SENTENCE


class ExportCard(BaseModel, frozen=True):
    """CTranslate2 itself does not read this."""

    format_version: int = EXPORT_VERSION
    precision: Literal["float32", "int8"]
    positions: Count | None  # rows of the table of sinusoids, which limit a text's length
    sha256: dict[str, str]  # of each of CTranslate2's files
    xxh3: dict[str, str] | None = None  # the same, but much faster to check; older cards lack it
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
    return read_export_card(folder).model if is_export(folder) else _read(folder / CARD, ModelCard)


def read_export_card(folder: Path) -> ExportCard:
    return _read(folder / EXPORT_CARD, ExportCard)


def load_tokenizer(folder: Path, card: ModelCard, normalize: bool = True) -> Tokenizer:
    """Its bytes are checked first, since SentencePiece fails in many ways on damaged ones."""
    if not (folder / TOKENIZER).is_file():
        raise damaged(folder / TOKENIZER, "there is no such file")
    files = {}
    for name in TOKENIZER_FILES if card.origin else [TOKENIZER]:
        if (folder / name).is_file():
            with open_input(folder / name) as stream:
                files[name] = stream.read()
    if hash_of(files) != card.tokenizer_sha256:
        either = f"it or {SOURCE_TOKENIZER}" if card.origin else "it"
        reason = f"{either} is not the tokenizer that the model learned with"
        raise damaged(folder / TOKENIZER, reason)
    if card.origin:
        return PretrainedTokenizer(files).with_prompts(card.prompts)
    return SentencePieceTokenizer(files[TOKENIZER], normalize).with_prompts(card.prompts)


def read_memory(folder: Path, sha256: str) -> bytes:
    if not (folder / MEMORY).is_file():
        raise damaged(folder / MEMORY, "there is no such file")
    with open_input(folder / MEMORY) as stream:
        content = stream.read()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise damaged(folder / MEMORY, "it has changed; give your own pairs with --memory")
    return content


def damaged(path: Path, reason: str) -> Damaged:
    return Damaged(f"{path} is damaged or not from mtrain ({reason}). {Damaged.ADVICE}")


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
