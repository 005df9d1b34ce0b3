"""All of evaluation's contact with models: finding and checking them, and translating."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mtrain.config.corpora import DEMO_NOTICE
from mtrain.config.schema import Hardware
from mtrain.engines.loading import ModelChoice, choose_models
from mtrain.errors import InputError
from mtrain.evaluation.suites import Decoding, Settings
from mtrain.events import ProgressListener, StageEvent
from mtrain.storage.cards import find_model, is_export
from mtrain.storage.runs import RunFolder
from mtrain.translation.options import TranslateOptions, choose_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.results import warn_about

log = logging.getLogger(__name__)

LINES_AT_ONCE = 512  # between two signs of progress


@dataclass(frozen=True)
class Model:
    """A model that has been checked but not loaded. Equal ones translate alike."""

    path: Path = field(compare=False)  # as the user wrote it
    choice: ModelChoice
    hardware: Hardware
    options: TranslateOptions
    glossary: Path | None

    @classmethod
    def find(cls, ckpt: Path, settings: Settings) -> "Model":
        choice = choose_models([ckpt], settings.engine, settings.int8)
        hardware = Hardware(device=settings.device, threads=settings.threads)
        given = settings.model_dump(include=set(Decoding.model_fields))
        options = choose_options(choice, **given, seed=settings.seed if settings.sample else None)
        return cls(ckpt, choice, hardware, options, settings.glossary)

    @property
    def source_lang(self) -> str:
        return self.choice.card.source_lang

    @property
    def target_lang(self) -> str:
        return self.choice.card.target_lang

    @property
    def files(self) -> list[Path]:
        """What translating reads, and the record of its run. No report may replace them."""
        record = RunFolder.around(self.choice.folders[0]).record
        return [*self.choice.files, record, *filter(None, [self.glossary])]

    def stored_test_set(self) -> list[Path]:
        """The source and the reference that the model's run keeps."""
        run = None if is_export(self.path) else RunFolder.around(find_model(self.path))
        if not run or not (record := run.read_record()) or not record.config.data.test:
            raise InputError(
                f"{self.path} has no test set, which a run keeps when its config sets data.test. "
                "Give --source and --reference."
            )
        if record.config.data.is_scored_on_demo:
            log.warning(DEMO_NOTICE)
        return run.split_files("test", record.config.data.languages)


@dataclass(frozen=True)
class Job:
    model: Model
    sources: tuple[str, ...]
    source_file: Path | None = field(compare=False)

    @property
    def label(self) -> str:
        return f"{self.source_file} with {self.model.path}"


def translate_all(
    jobs: Iterable[Job], on_event: ProgressListener
) -> Iterator[tuple[Job, list[str]]]:
    """Do each different job once. Each model is loaded once, and one is in memory at a time."""
    by_model: dict[tuple[ModelChoice, Hardware], list[Job]] = {}
    for job in dict.fromkeys(jobs):
        by_model.setdefault((job.model.choice, job.model.hardware), []).append(job)
    for its_jobs in by_model.values():
        yield from _translate_with_one_model(its_jobs, on_event)


def _translate_with_one_model(
    jobs: list[Job], on_event: ProgressListener
) -> Iterator[tuple[Job, list[str]]]:
    pipeline = Pipeline.load(jobs[0].model.choice, jobs[0].model.hardware)
    for job in jobs:
        found = []
        for start in range(0, len(job.sources), LINES_AT_ONCE):
            lines = job.sources[start : start + LINES_AT_ONCE]
            found += pipeline.translate(lines, job.model.options, first_line=start + 1)
            if len(found) < len(job.sources):
                on_event(
                    StageEvent(f"Translating {job.label}", len(found), len(job.sources), "lines")
                )
        warn_about(found, prefix=f"{job.label}: ")
        yield job, [each.text for each in found]
