"""The folder that a training run writes, and the record of which files in it are mtrain's."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from mtrain.config.corpora import text_files
from mtrain.config.loading import dump_config
from mtrain.config.schema import Config
from mtrain.errors import InputError
from mtrain.files import open_input, write_bytes, write_json, write_lines
from mtrain.storage.model_card import CARD, MODEL_FILES, MODEL_IN_RUN

FORMAT_VERSION = 1

_NOT_ABOUT_THE_RESULT = {"output_dir", "device", "threads"}


class RunRecord(BaseModel):
    """run.json. It is written first, and marks the files beside it as mtrain's."""

    format_version: int = Field(le=FORMAT_VERSION)
    config: Config  # as trained; a user may edit config.yaml
    result: dict[str, Any] | None = None  # set when the run has finished


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = path / MODEL_IN_RUN
        self.metrics = path / "metrics.jsonl"
        self._config = path / "config.yaml"
        self._counts = path / "data.json"
        self._record = path / "run.json"

    @classmethod
    def around(cls, model: Path) -> "RunFolder":
        """The run folder that a model folder would belong to, as its best model or a checkpoint."""
        parent = model.parent if model.name == MODEL_IN_RUN else model.resolve().parent
        return cls(parent.parent if parent.name == "checkpoints" else parent)

    def split_files(self, split: str, languages: Sequence[str]) -> list[Path]:
        return [self.path / "data" / f"{split}.{language}" for language in languages]

    def is_finished(self, config: Config) -> bool:
        """Whether this config has been trained here. Any other run here is an error."""
        record = self.read_record()
        if record is None:
            return False
        remedy = "Add --overwrite to start afresh, or choose another output_dir."
        if record.result is None or not (self.model / CARD).is_file():
            raise InputError(f"{self.path} holds an unfinished run. {remedy}")
        before, now = _settings(record.config), _settings(config)
        if changed := [key for key in now if now[key] != before[key]]:
            raise InputError(
                f"{self.path} holds a finished run with another {', '.join(changed)}. {remedy}"
            )
        return True

    def check_writable(self, config: Config) -> None:
        """Refuse a folder that can't be written, or in which a run would replace a user's file."""
        existing = next(each for each in [self.path, *self.path.parents] if os.path.lexists(each))
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise InputError(
                f"output_dir: {existing} is not a folder that you may write to. Choose another."
            )
        earlier = self.read_record()
        ours = set(self._files(earlier.config)) if earlier else set()
        for path in self._files(config):
            is_blocked = path.parent != self.path and (
                path.parent.is_symlink() or path.parent.is_file()
            )
            taken = path.parent if is_blocked else path
            if os.path.lexists(taken) and taken not in ours:
                raise InputError(
                    f"output_dir: {taken} was not written by mtrain, and a run would replace it. "
                    "Move it, or choose another output_dir."
                )
        inputs = [config.tokenizer.model] if config.tokenizer.model else []
        for corpus in config.data.corpora:
            inputs += text_files(corpus, config.data.languages)
        for path in inputs:
            if path.resolve() in {each.resolve() for each in ours}:
                raise InputError(
                    f"{path} is read by this config, and belongs to the run that it would replace. "
                    "Copy it elsewhere, or choose another output_dir."
                )

    def start(
        self,
        config: Config,
        counts: Mapping[str, Any],
        held: Mapping[str, Sequence[tuple[str, str]]],
    ) -> None:
        """Remove an earlier run's files and write all that is known before training."""
        if earlier := self.read_record():
            for path in self._files(earlier.config):
                path.unlink(missing_ok=True)
        (self.path / "data").mkdir(parents=True, exist_ok=True)
        self.write_record(config, result=None)
        write_bytes(self._config, dump_config(config).encode())
        write_json(self._counts, counts)
        for split, pairs in held.items():
            for side, path in enumerate(self.split_files(split, config.data.languages)):
                write_lines(path, (pair[side] for pair in pairs))

    def write_record(self, config: Config, result: dict[str, Any] | None) -> None:
        record = RunRecord(format_version=FORMAT_VERSION, config=config, result=result)
        write_json(self._record, record.model_dump(mode="json"))

    def _files(self, config: Config) -> Iterator[Path]:
        yield from (self.model / name for name in MODEL_FILES)
        yield from (self._config, self._counts, self.metrics)
        for split in ["valid", "test"] if config.data.test else ["valid"]:
            yield from self.split_files(split, config.data.languages)

    def read_record(self) -> RunRecord | None:
        if not self._record.exists():
            return None
        with open_input(self._record) as stream:
            try:
                return RunRecord.model_validate(json.load(stream))
            except (ValueError, RecursionError):
                raise InputError(
                    f"output_dir: {self._record} is damaged, not from mtrain, or from a newer "
                    "mtrain. Move the folder, or choose another output_dir."
                ) from None


def _settings(config: Config) -> dict[str, Any]:
    """The settings that shape the result, by dotted key."""
    settings: dict[str, Any] = {}
    for name, value in config.model_dump(mode="json", exclude=_NOT_ABOUT_THE_RESULT).items():
        if isinstance(value, dict):
            settings |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            settings[name] = value
    return settings
