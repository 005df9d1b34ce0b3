"""All of evaluation's contact with models: finding and checking them, and translating."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mtrain.config.corpora import DEMO_NOTICE
from mtrain.config.loading import with_options
from mtrain.config.schema import DecodeConfig, Hardware
from mtrain.errors import InputError
from mtrain.evaluation.settings import Decoding, Settings
from mtrain.events import Advanced, ProgressListener
from mtrain.storage.model_card import MODEL_FILES, damaged, find_model, read_card
from mtrain.storage.run_folder import RunFolder

log = logging.getLogger(__name__)

LINES_AT_ONCE = 512  # between two signs of progress


@dataclass(frozen=True)
class Model:
    """A model that has been checked but not loaded. Equal ones translate alike."""

    path: Path = field(compare=False)  # as the user wrote it
    folder: Path  # resolved, so that a run and its model folder are one
    source_lang: str
    target_lang: str
    hardware: Hardware
    decode: DecodeConfig

    @classmethod
    def find(cls, ckpt: Path, settings: Settings) -> "Model":
        folder = find_model(ckpt)
        card = read_card(folder)
        for name in MODEL_FILES:
            if not (folder / name).is_file():
                raise damaged(folder / name, "there is no such file")
        hardware = Hardware(device=settings.device, threads=settings.threads)
        decode = with_options(
            card.decode, **settings.model_dump(include=set(Decoding.model_fields))
        )
        return cls(ckpt, folder.resolve(), card.source_lang, card.target_lang, hardware, decode)

    @property
    def files(self) -> list[Path]:
        """What translating reads, and so no report may replace."""
        return [self.folder / name for name in MODEL_FILES]

    def stored_test_set(self) -> list[Path]:
        """The source and the reference that the model's run keeps."""
        run = RunFolder.around(find_model(self.path))
        record = run.read_record()
        if not record or not record.config.data.test:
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


def translate_all(jobs: Iterable[Job], tell: ProgressListener) -> Iterator[tuple[Job, list[str]]]:
    """Do each different job once. Each model is loaded once, and one is in memory at a time."""
    by_model: dict[tuple[Path, Hardware], list[Job]] = {}
    for job in dict.fromkeys(jobs):
        by_model.setdefault((job.model.folder, job.model.hardware), []).append(job)
    for its_jobs in by_model.values():
        yield from _translate_with_one_model(its_jobs, tell)


def _translate_with_one_model(
    jobs: list[Job], tell: ProgressListener
) -> Iterator[tuple[Job, list[str]]]:
    from mtrain.translation.pipeline import Pipeline, warn_about  # files alone need no torch

    pipeline = Pipeline.load(jobs[0].model.path, jobs[0].model.hardware)
    for job in jobs:
        found = []
        for start in range(0, len(job.sources), LINES_AT_ONCE):
            lines = job.sources[start : start + LINES_AT_ONCE]
            found += pipeline.translate(lines, job.model.decode)
            if len(found) < len(job.sources):
                tell(Advanced(f"Translating {job.label}", len(found), len(job.sources), "lines"))
        warn_about(found)
        yield job, [each.text for each in found]
