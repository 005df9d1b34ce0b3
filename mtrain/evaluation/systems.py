"""The models under evaluation: finding and checking them, and translating with them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from mtrain.config.corpora import DEMO_NOTICE
from mtrain.engines.loading import ModelSpec, find_models
from mtrain.errors import InputError
from mtrain.evaluation.results import Quality
from mtrain.evaluation.suites import ENGINE_OPTIONS, TRANSLATE_OPTIONS, Settings
from mtrain.events import ProgressListener
from mtrain.languages import UNDETERMINED, Fit, fit
from mtrain.storage.cards import find_model
from mtrain.storage.runs import RunFolder
from mtrain.translation.options import PipelineOptions, check_options
from mtrain.translation.outlook import Outlook
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units
from mtrain.translation.translations import Translation, warn_about

log = logging.getLogger(__name__)

_NAME_A_TEST_SET = "Give --source and any --reference, or those keys in a suite."


@dataclass(frozen=True)
class EvaluatedModel:
    """A model that has been checked but not loaded. Equal ones translate alike."""

    path: Path = field(compare=False)  # as the user wrote it
    spec: ModelSpec
    options: PipelineOptions

    @classmethod
    def find_all(cls, ckpts: Sequence[Path], settings: Settings) -> dict[Path, "EvaluatedModel"]:
        """A model with several directions takes the given one, its default, or the others'."""
        specs = {each: find_models([each], **settings.given(ENGINE_OPTIONS)) for each in ckpts}
        given = settings.source_lang, settings.target_lang
        defaults = zip(*(spec.card.languages for spec in specs.values()), strict=True)
        common = [next((x for x in side if x != UNDETERMINED), None) for side in defaults]
        seed, models = settings.seed if settings.sample else None, {}
        for ckpt, spec in specs.items():
            sides = zip(given, spec.card.languages, common, strict=True)
            wanted = [
                asked or (others if own == UNDETERMINED else None) for asked, own, others in sides
            ]
            spec = spec.towards(*wanted)
            options = check_options(spec, **settings.given(TRANSLATE_OPTIONS), seed=seed)
            models[ckpt] = cls(ckpt, spec, options.model_copy(update={"is_test": True}))
        return models

    @property
    def source_lang(self) -> str:
        return self.spec.card.source_lang

    @property
    def target_lang(self) -> str:
        return self.spec.card.target_lang

    @property
    def files(self) -> list[Path]:
        """What translating reads, and the record of its run. No report may replace them."""
        record = RunFolder.around(self.spec.models[0].folder).record
        return [*self.spec.files, record, *self.options.files(self.spec.card.languages)]

    def reading(self, source: object) -> "EvaluatedModel":
        """For this source. A run's own copy of a test set has had `data.replace` already."""
        if not self.options.replacements or not isinstance(source, Path):
            return self
        run = RunFolder(source.parent.parent)
        if not (run.owns(source) and (record := run.read_record())):
            return self
        if record.config.data.replacements(self.source_lang) != dict(self.options.replacements):
            return self
        return replace(self, options=self.options.model_copy(update={"replacements": ()}))

    def stored_test_set(self) -> list[Path]:
        """The source and the reference that the model's run keeps."""
        (model,) = self.spec.models
        run = (
            None if model.is_export or model.pretrained else RunFolder.around(find_model(self.path))
        )
        if not run or not (record := run.read_record()) or not record.config.data.test:
            raise InputError(
                f"{self.path} has no test set, which a run keeps when its config sets data.test.",
                _NAME_A_TEST_SET,
            )
        if record.config.data.is_scored_on_demo:
            log.warning(DEMO_NOTICE)
        data, languages = record.config.data, self.spec.card.languages
        stored = run.held_files(data, "test")
        fitting = (x for x in stored if Fit.NONE not in map(fit, x, languages))
        if not (files := stored.get(languages) or next(map(stored.get, fitting), None)):
            raise InputError(f"{self.path} has no test set from {languages}.", _NAME_A_TEST_SET)
        return files


@dataclass(frozen=True)
class TranslationJob:
    model: EvaluatedModel
    sources: tuple[str, ...]
    source_name: str = field(compare=False)

    @property
    def label(self) -> str:
        return f"{self.source_name} with {self.model.path}"


class JobOutput(NamedTuple):
    """What a system gave. A file has only lines."""

    lines: list[str]
    translations: Sequence[Translation] = ()
    quality: Quality | None = None
    outlook: str = ""  # the quality, in a sentence

    @classmethod
    def of(cls, translations: Sequence[Translation], model: EvaluatedModel) -> "JobOutput":
        outlook = Outlook().add(translations)
        lines, quality = [each.text for each in translations], Quality(outlook.expected_chrf)
        return cls(lines, translations, quality, outlook.sentence(model.spec.card))

    @property
    def origins(self) -> dict[str, int] | None:
        """How many segments are from the model, from a memory, or copied."""
        counts = Counter(each.origin for each in self.translations)
        return {"model": 0, "memory": 0} | counts if counts else None


def translate_all(
    jobs: Iterable[TranslationJob], on_event: ProgressListener
) -> Iterator[tuple[TranslationJob, JobOutput]]:
    """Do each different job once. Each model is loaded once, and one is in memory at a time."""
    by_model: dict[ModelSpec, list[TranslationJob]] = {}
    for job in dict.fromkeys(jobs):
        by_model.setdefault(job.model.spec, []).append(job)
    for spec, its_jobs in by_model.items():
        pipeline = Pipeline.load(spec)
        for job in its_jobs:
            units, stage = as_units(job.sources), f"Translating {job.label}"
            found = pipeline.translate_with_progress(units, job.model.options, stage, on_event)
            warn_about(found, units, prefix=f"{job.label}: ")
            _warn_of_training_sources(job)
            yield job, JobOutput.of(found, job.model)
        del pipeline  # before the next one is loaded


def _warn_of_training_sources(job: TranslationJob) -> None:
    """Only a model with a memory can tell."""
    own = [each for each in job.model.options.memories if each.is_own]
    if count := sum(memory.has(source) for memory in own for source in job.sources):
        log.warning(
            f"{job.label}: {count:,} of {len(job.sources):,} sources are in the model's own "
            "memory. It answers none of them, but the model was trained on them, so the scores may "
            "be too high. Test on other sentences."
        )
