"""The folder that a training run writes, and the record of which files in it are mtrain's."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from mtrain.config.corpora import TRANSLATIONS, TextCorpus
from mtrain.config.parsing import dump_config
from mtrain.config.parts import directions_of, held_sets
from mtrain.config.schema import Config, DataConfig
from mtrain.errors import InputError
from mtrain.files import atomic_writer, open_input, write_bytes, write_json, write_lines
from mtrain.filesystem import TEMPORARY, is_read_only, remove_leftovers
from mtrain.languages import LanguagePair
from mtrain.storage.cards import CARD, MODEL_FILES, MODEL_IN_RUN
from mtrain.storage.checkpoints import CHECKPOINT_FILES, Checkpoints
from mtrain.storage.histories import History, SetScores
from mtrain.storage.migrations import migrate_run
from mtrain.storage.readmes import remove_readme

RUN_VERSION = 3  # raise it, and add a migration, whenever a key of a run or of its config changes
_CHECKPOINTS = "checkpoints"


class RunRecord(BaseModel):
    """run.json. It is written first, and marks the files beside it as mtrain's."""

    format_version: int = Field(default=RUN_VERSION, ge=RUN_VERSION)
    config: Config  # as trained; a user may edit config.yaml
    result: dict[str, Any] | None = None  # set when the run has finished
    pairs: dict[str, str] = {}  # a hash of each split, as it was after cleaning
    pairs_changed_at: int | None = None  # the step from which the same files gave other pairs
    files: dict[str, str] = {}  # a hash of each corpus file, by path
    reader_version: int = 0  # of the rules that chose and read those files, if it is known
    launches: list[str] = []  # of torchrun, if that started the run
    base: dict[str, str | None] | None = None  # a pretrained model's name, revision and licence
    chosen: list[str] = []  # the dotted keys whose values mtrain has chosen, as for a preset
    has_checkpoints: bool = True  # and with them a report, its dropped rows and TensorBoard's file


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = path / MODEL_IN_RUN
        self.metrics = path / "metrics.jsonl"
        self.report = path / "report.html"
        self.events = path / "tensorboard" / "events.out.tfevents.mtrain"
        self.cache = path / "cache"
        self.rounds = self.cache / "rounds"  # what the model in training has translated
        self.checkpoints = Checkpoints(path / _CHECKPOINTS)
        self.config = path / "config.yaml"
        self._counts = path / "data.json"
        self._dropped = path / "dropped.jsonl"
        self.record = path / "run.json"
        self._lock = path / ".lock"

    @classmethod
    def around(cls, model: Path) -> "RunFolder":
        """The run folder that would hold this model folder, as its best model or a checkpoint."""
        parent = model.parent if model.name == MODEL_IN_RUN else model.resolve().parent
        return cls(parent.parent if parent.name == _CHECKPOINTS else parent)

    @property
    def has_model(self) -> bool:
        return (self.model / CARD).is_file()

    def split_files(self, split: str, languages: Sequence[str]) -> list[Path]:
        return [self.path / "data" / f"{split}.{language}" for language in languages]

    def held_files(self, data: DataConfig, split: str) -> dict[LanguagePair, list[Path]]:
        """The source and the reference for each learned direction that has such a set.

        A set also serves the opposite direction, unless that has its own.
        """
        own = {x: self.split_files(name, x) for name, x in held_sets(data, [split]).items()}
        files = {x.reversed: paths[::-1] for x, paths in own.items()} | own
        return {each: files[each] for each in directions_of(data) if each in files}

    def owns(self, path: Path) -> bool:
        """Whether there is a run here that keeps a file at this path."""
        record = self.read_record()
        return record is not None and (
            path in (self.record, self._lock, *self._files(record))
            or (path.parent.parent == self.checkpoints.path and path.name in CHECKPOINT_FILES)
            or path.parent.parent == self.cache
        )

    def check_writable(self, config: Config, corpora: Iterable[Path]) -> None:
        """Refuse a folder that can't be written, or in which a run would replace a user's file.

        `corpora` are the files of the config's corpora.
        """
        existing = next(each for each in [self.path, *self.path.parents] if os.path.lexists(each))
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise InputError(
                f"output_dir: {existing} is not a folder that you may write to. Choose another."
            )
        base = config.train.init_from
        for folder in (self.path, self.model):
            if base and (folder / "config.json").exists() and folder.resolve() == base.resolve():
                raise InputError(
                    f"output_dir: {folder} holds the model that train.init_from names, and the "
                    "run's model would hide it. Choose another output_dir."
                )
        earlier = self.read_record()
        ours = set(self._files(earlier)) if earlier else set()
        wanted = list(self._files(RunRecord(config=config)))
        for path in [*wanted, self.checkpoints.path / "step"]:
            is_blocked = path.parent != self.path and (
                path.parent.is_file() or (path.parent.is_symlink() and path in wanted)
            )
            taken = path.parent if is_blocked else path
            if os.path.lexists(taken) and taken not in ours:
                raise InputError(
                    f"output_dir: {taken} was not written by mtrain, and a run would replace it. "
                    "Move it, or choose another output_dir."
                )
        folders = {self.checkpoints.path, *(each.parent for each in wanted)} - {self.path}
        for path in sorted({*folders, *ours, *([self.path, self.record] if earlier else [])}):
            if os.path.lexists(path) and is_read_only(path):
                raise InputError(
                    f"output_dir: {path} is read-only, and training must write to it. Make it "
                    "writable, or choose another output_dir."
                )
        replaced = {each.resolve() for each in ours}
        for path in [*corpora, *_model_inputs(config)]:
            if not replaced.isdisjoint([path.resolve(), *path.resolve().parents]):
                raise InputError(
                    f"{path} is read by this config, and belongs to the run that it would replace. "
                    "Copy it elsewhere, or choose another output_dir."
                )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The system releases the lock even if this process is killed."""
        created = [each for each in [self.path, *self.path.parents] if not each.exists()]
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"{self.path} is in use by another `mtrain train`. Wait for that to end, or choose "
                "another output_dir."
            ) from None
        try:
            with lock:
                for folder in (self.path, self.model, self.path / "data"):
                    remove_leftovers(folder)
                yield
        except InputError:
            if not self.record.exists():  # bad input leaves no run
                self._lock.unlink(missing_ok=True)
                # What a teacher has translated may have taken hours, so it stays for the next try.
                if created and not (self.cache / TRANSLATIONS).exists():
                    shutil.rmtree(self.cache, ignore_errors=True)
                with suppress(OSError):
                    for folder in created:
                        folder.rmdir()
            raise

    def tidy(self) -> None:
        """Remove what a kill has left in a finished run, unless it is read-only or in use."""
        for folder in (self.path, self.model):
            if any(folder.glob(f"{TEMPORARY}*/")):
                with suppress(OSError), FileLock(self._lock, blocking=False):  # also its Timeout
                    remove_leftovers(folder)

    def clear(self) -> None:
        """Remove an earlier run's files, except its record and its cache."""
        if earlier := self.read_record():
            (self.model / CARD).unlink(missing_ok=True)  # first, so that no half model is left
            remove_readme(self.model)
            if earlier.has_checkpoints:
                self.checkpoints.remove_from(0)
                shutil.rmtree(self.rounds, ignore_errors=True)
            for path in self._files(earlier):
                if not path.is_dir():
                    path.unlink(missing_ok=True)

    def describe(
        self,
        record: RunRecord,
        counts: Mapping[str, Any],
        held: Mapping[str, Sequence[tuple[str, str]]],
        dropped: Path,
    ) -> None:
        """Write all that is known before training."""
        (self.path / "data").mkdir(exist_ok=True)
        self.write_record(record)
        write_bytes(self.config, dump_config(record.config).encode())
        self.write_counts(counts)
        for name, languages in held_sets(record.config.data).items():
            for side, path in enumerate(self.split_files(name, languages)):
                write_lines(path, (pair[side] for pair in held[name]))
        with open_input(dropped) as rows, atomic_writer(self._dropped) as copy:
            shutil.copyfileobj(rows, copy)

    def write_counts(self, counts: Mapping[str, Any]) -> None:
        write_json(self._counts, counts)

    def write_record(self, record: RunRecord) -> None:
        write_json(self.record, record.model_dump(mode="json"))

    def read_record(self) -> RunRecord | None:
        if not self.record.exists():
            return None
        with open_input(self.record) as stream:
            try:
                fields = json.load(stream)
                if (version := fields["format_version"]) <= RUN_VERSION:
                    return RunRecord.model_validate(migrate_run(fields))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                problem = f"{self.record} is damaged or not from mtrain."
                remedy = "Move the folder, or choose another output_dir."
                raise InputError(problem, remedy, "output_dir") from None
        raise InputError(
            f"{self.record} has format version {version}, and this mtrain reads up to "
            f"{RUN_VERSION}. Upgrade mtrain."
        )

    def completed_history(self, known: History | None) -> History | None:
        """What the model's card knows, with the result and the sizes of a run that has finished."""
        if not (record := self.read_record()) or not (result := record.result):
            return known
        has_own_base = bool(record.config.train.init_from) and not record.base
        history = known or History(has_own_base=has_own_base)
        changes = {"step": result["best_step"], "is_finished": True}
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            counts = json.loads(self._counts.read_bytes())
            changes["sizes"] = tuple((name, int(each["kept"])) for name, each in counts.items())
        main, others = record.config.data.languages, result.get("directions", {})
        scores = [SetScores.of("valid", direction, each) for direction, each in others.items()]
        scores += [SetScores.of("test", main, result["test"])] if "test" in result else []
        history = history.model_copy(update=changes).with_scores(scores)
        return history.with_scores(self._logged_scores(history, main))

    def _logged_scores(self, history: History, main: LanguagePair) -> Iterator[SetScores]:
        """Those that the history lacks. The log has no signatures, but all sets have the same."""
        like = history.find("valid", main) or history.find("test", main)
        for split, step in [("before", 0), ("valid", history.step)]:
            if not history.find(split, main) and (logged := self._validation_at(step)):
                scores = {
                    x: {
                        "score": logged[f"valid_{x}"],
                        "signature": like and getattr(like, x).signature,
                    }
                    for x in ("bleu", "chrf")
                }
                yield SetScores.of(split, main, scores)

    def _validation_at(self, step: int | None) -> dict[str, Any] | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            records = map(json.loads, self.metrics.read_bytes().splitlines())
            return next((x for x in records if x["step"] == step and "valid_chrf" in x), None)
        return None

    def _files(self, record: RunRecord) -> Iterator[Path]:
        yield from (self.model / name for name in MODEL_FILES)
        yield from (self.config, self._counts, self.metrics)
        for name, languages in held_sets(record.config.data).items():
            yield from self.split_files(name, languages)
        if record.has_checkpoints:
            yield from (self.report, self._dropped, self.events, *self.checkpoints.folders())


def _model_inputs(config: Config) -> list[Path]:
    paths = [config.tokenizer.model]
    texts = (each for each in config.data.train if isinstance(each, TextCorpus))
    teachers = [each.translate_with for each in texts if not each.by_self]
    for model in filter(None, [config.train.init_from, *teachers]):
        paths += [model / CARD, model / MODEL_IN_RUN / CARD]
    return [path for path in paths if path]
