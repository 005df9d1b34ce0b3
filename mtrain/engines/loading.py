"""Which models translate, and on which engine. All of it is checked before any is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mtrain.convert.export import check_exportable
from mtrain.errors import InputError
from mtrain.languages import base_language
from mtrain.storage.cards import (
    EXPORT_FILES,
    MODEL_FILES,
    ModelCard,
    damaged,
    find_model,
    is_export,
    read_card,
    read_export_card,
)

ENGINES = ("torch", "ctranslate2")


@dataclass(frozen=True)
class ModelChoice:
    folders: tuple[Path, ...]  # resolved; several are an ensemble
    card: ModelCard  # of the first
    engine: str
    int8: bool

    @property
    def files(self) -> list[Path]:
        return [
            folder / name
            for folder in self.folders
            for name in (EXPORT_FILES if is_export(folder) else MODEL_FILES)
        ]


def choose_models(
    ckpts: Sequence[Path], engine: str | None = None, int8: bool = False
) -> ModelChoice:
    """Without an engine, an exported folder runs on CTranslate2 and any other on torch."""
    if not ckpts:
        raise InputError("--ckpt: give a model.")
    exports = [ckpt for ckpt in ckpts if is_export(ckpt)]
    folders = tuple(ckpt if ckpt in exports else find_model(ckpt) for ckpt in ckpts)
    cards = [read_export_card(f).model if f in exports else read_card(f) for f in folders]
    engine = (engine or ("ctranslate2" if exports else "torch")).lower()
    if engine not in ENGINES:
        raise InputError(f"--engine: should be {' or '.join(ENGINES)}, not {engine!r}.")
    if engine == "ctranslate2":
        if len(ckpts) > 1:
            raise InputError(
                "CTranslate2 can't run an ensemble. Give one --ckpt, or use the torch engine with "
                "run or model folders."
            )
        check_exportable(ckpts[0], cards[0])
    elif exports:
        raise InputError(
            f"{exports[0]} is an exported model, which torch can't run. Leave out --engine, or "
            "give the folder that it was exported from."
        )
    elif int8:
        raise InputError("--int8 is for CTranslate2. Add --engine ctranslate2.")
    for ckpt, card in zip(ckpts, cards, strict=True):
        if difference := _difference(cards[0], card):
            raise InputError(f"{ckpts[0]} and {ckpt} can't be an ensemble: {difference}.")
    choice = ModelChoice(tuple(folder.resolve() for folder in folders), cards[0], engine, int8)
    if missing := [path for path in choice.files if not path.is_file()]:
        raise damaged(missing[0], "there is no such file")
    return choice


def _difference(first: ModelCard, other: ModelCard) -> str | None:
    ways = [
        f"{base_language(card.source_lang)} to {base_language(card.target_lang)}"
        for card in (first, other)
    ]
    if first.tokenizer_sha256 != other.tokenizer_sha256:
        return "their tokenizers differ. Train one with tokenizer.model set to the other's file"
    if ways[0] != ways[1]:
        return f"one translates {ways[0]} and the other {ways[1]}. Give models of one direction"
    return None
