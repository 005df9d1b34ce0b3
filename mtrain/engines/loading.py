"""Finding models and checking that an engine can run them, before any of them is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from mtrain.config.parsing import with_options
from mtrain.config.schema import Hardware
from mtrain.config.values import Language, Section, option
from mtrain.engines.engine import Engine, towards
from mtrain.engines.export import check_exportable
from mtrain.engines.finding import FoundModel
from mtrain.engines.mixed import MixedEngine
from mtrain.errors import InputError
from mtrain.storage import cards

ENGINES = ("torch", "ctranslate2")


class EngineOptions(Hardware):
    """Options of the command line, of Python and of suites, declared like `TranslateOptions`."""

    engine: str | None = option(
        None, "torch or ctranslate2. Default: chosen by the model and the job."
    )
    int8: bool = option(False, "Use 8-bit weights on CTranslate2.")


class DirectionOptions(Section):
    source_lang: Language | None = option(
        None, "The source's language, for a model that reads several.", "LANG"
    )
    target_lang: Language | None = option(
        None, "The target language, for a model that writes several.", "LANG"
    )


@dataclass(frozen=True)
class ModelSpec:
    """Models that have been checked, and how to run them."""

    models: tuple[FoundModel, ...]  # several are an ensemble
    card: cards.ModelCard  # of the first, for the direction that was chosen
    engine: str | None  # None is torch, which leaves a small model to CTranslate2 if it can
    int8: bool
    hardware: Hardware
    name: str = field(compare=False)  # of the first, as the user wrote it

    @property
    def files(self) -> list[Path]:
        return [path for model in self.models for path in model.files]

    def towards(self, source_lang: str | None = None, target_lang: str | None = None) -> Self:
        """For one direction, where None stands for the model's default."""
        given = with_options(DirectionOptions(), source_lang=source_lang, target_lang=target_lang)
        card = self.card.towards(given.source_lang, given.target_lang, self.name)
        for other in self.models[1:]:
            other.card.towards(*card.languages, other.folder)
        return replace(self, card=card)


def find_models(ckpts: Sequence[Path], **given: object) -> ModelSpec:
    """`given` are `EngineOptions`, where None stands for one that was left out."""
    options = with_options(EngineOptions(), **given)
    if not ckpts:
        raise InputError("--ckpt: give a model.")
    found = list(map(FoundModel.find, ckpts))
    exports = [ckpt for ckpt, each in zip(ckpts, found, strict=True) if each.is_export]
    engine = options.engine.lower() if options.engine else "ctranslate2" if exports else None
    if engine and engine not in ENGINES:
        raise InputError(f"--engine: should be {' or '.join(ENGINES)}, not {engine!r}.")
    if engine == "ctranslate2":
        if len(ckpts) > 1:
            raise InputError(
                "CTranslate2 can't run an ensemble. Give one --ckpt, or use the torch engine with "
                "run or model folders."
            )
        check_exportable(ckpts[0], found[0].card)
    elif exports:
        raise InputError(
            f"{exports[0]} is an exported model, which torch can't run. Leave out --engine, or "
            "give the folder that it was exported from."
        )
    elif options.int8:
        raise InputError("--int8 is for CTranslate2. Add --engine ctranslate2.")
    for ckpt, each in zip(ckpts, found, strict=True):
        if difference := _difference(found[0].card, each.card):
            raise InputError(f"{ckpts[0]} and {ckpt} can't be an ensemble: {difference}.")
    hardware = Hardware(device=options.device, threads=options.threads)
    resolved = tuple(replace(each, folder=each.folder.resolve()) for each in found)
    spec = ModelSpec(resolved, found[0].card, engine, options.int8, hardware, str(ckpts[0]))
    if missing := [path for path in spec.files if not path.is_file()]:
        raise cards.damaged(missing[0], "there is no such file")
    return spec


def load_engine(spec: ModelSpec) -> Engine:
    return towards(_load(spec), spec.card)


def _load(spec: ModelSpec) -> Engine:
    """The engines are imported late, so that neither needs the other's library."""
    first, *others = spec.models
    if spec.engine == "ctranslate2":
        from mtrain.engines.ct2 import CTranslate2Engine

        return CTranslate2Engine.load(first, spec.hardware, spec.int8)
    if not (spec.engine or others) and (mixed := MixedEngine.load(first, spec.hardware)):
        return mixed
    from mtrain.engines.pytorch import TorchEngine

    return TorchEngine.load(spec.models, spec.hardware)


def _difference(first: cards.ModelCard, other: cards.ModelCard) -> str | None:
    if first.tokenizer_sha256 != other.tokenizer_sha256:
        if first.origin or other.origin:
            return "their tokenizers differ. Fine-tune both from one model, on one corpus"
        return "their tokenizers differ. Train one with tokenizer.model set to the other's file"
    if _reads_matches(first) and not _reads_matches(other):
        return "only the first has learned data.fuzzy_matches. Give the other one first"
    if first.translates(first.languages) and not other.translates(first.languages):
        ways = [" to ".join(card.languages) for card in (first, other)]
        return f"one translates {ways[0]} and the other {ways[1]}. Give models of one direction"
    return None


def _reads_matches(card: cards.ModelCard) -> bool:
    return any(each.reads_matches for each in card.directions.learned)
