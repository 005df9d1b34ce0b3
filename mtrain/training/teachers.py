"""The models that translate text in one language: another model, or the one in training."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from mtrain.config.corpora import TextCorpus
from mtrain.config.parts import CorpusPart, PartKind, parts_of
from mtrain.config.schema import Config
from mtrain.corpus.synthetic import Checked
from mtrain.engines.export import check_exportable
from mtrain.engines.loading import ModelSpec, find_models
from mtrain.errors import InputError
from mtrain.files import file_hash
from mtrain.languages import LanguagePair
from mtrain.text.tokenizer import tidy_spaces
from mtrain.translation.options import check_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units

VERSION = 1  # raise it when the same model would give other pairs


class ModelTeacher:
    """It is loaded when the first sentence comes, so translations from the cache cost nothing."""

    def __init__(
        self, model: Path, languages: LanguagePair, config: Config, key: str | None = None
    ) -> None:
        spec = find_models([model], device=config.device, threads=config.threads)
        if not spec.card.translates(languages):
            raise InputError(
                f"{model} does not translate {languages}, which this text needs. Text in the "
                "target language needs a model for the opposite direction."
            )
        self._spec, self._key = spec.towards(*languages), key
        self._options = check_options(self._spec, beam=1)

    @cached_property
    def key(self) -> str:
        if self._key:
            return f"{self._key} {self._spec.card.languages}"
        (model,) = self._spec.models
        # The files of a model on the hub may not have been downloaded yet.
        revision = model.pretrained and model.card.origin and model.card.origin.revision
        content = [revision] if revision else list(map(file_hash, model.files))
        return hashlib.sha256(
            repr([VERSION, self._spec.card.languages, content]).encode()
        ).hexdigest()

    def translate(self, sentences: Sequence[str]) -> list[Checked]:
        found = self._pipeline.translate(as_units(sentences), self._options)
        return [(tidy_spaces(x.text), x.problems[0].kind if x.problems else None) for x in found]

    def unload(self) -> None:
        vars(self).pop("_pipeline", None)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline.load(_on_fastest_engine(self._spec))


def find_teachers(config: Config) -> dict[CorpusPart, ModelTeacher]:
    """The models that `translate_with` names, checked but not loaded."""
    teachers = {}
    for part in parts_of(config.data):
        if isinstance(part.corpus, TextCorpus) and part.kind is PartKind.SYNTHETIC:
            try:
                model = part.corpus.translate_with
                teachers[part] = ModelTeacher(model, part.teacher_languages, config)
            except InputError as error:
                raise error.at("data.train: translate_with") from None
    return teachers


def _on_fastest_engine(spec: ModelSpec) -> ModelSpec:
    """On a CPU that is CTranslate2 with 8-bit weights, if it is installed and can run the model."""
    if spec.engine != "ctranslate2":
        from mtrain.devices import choose_device  # late: an exported model needs no torch

        if choose_device(spec.hardware.device).type != "cpu":
            return spec
        try:
            check_exportable(Path(spec.name), spec.card)
        except InputError:
            return spec
    return replace(spec, engine="ctranslate2", int8=True)
