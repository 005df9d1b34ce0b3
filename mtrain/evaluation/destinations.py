"""Where translations and reports go, checked before the work that they would lose."""

import os
import re
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

from mtrain.errors import InputError
from mtrain.evaluation.models import Job
from mtrain.evaluation.settings import REPORTS
from mtrain.evaluation.trials import Trial


def kept_translations(trial: Trial) -> Iterator[tuple[Path, Job]]:
    """The file that `--output` names for each model."""
    if pattern := trial.request.settings.output:
        for system in trial.systems:
            if isinstance(system.translations, Job):
                names = {"{system}": str(system.path), "{test_set}": trial.request.name}
                path = str(pattern)
                for mark, name in names.items():
                    path = path.replace(mark, re.sub(r"[^\w.-]+", "-", name).strip(".-") or "_")
                yield Path(path), system.translations


def check_destinations(trials: Sequence[Trial], suite: Path | None) -> None:
    """Refuse a file that can't be written, that is read, or that would be written twice."""
    inputs = [path for trial in trials for path in trial.inputs] + ([suite] if suite else [])
    read = set(map(_identity, inputs))
    written: dict[Hashable, tuple[str, Job | None]] = {}
    for trial in trials:
        settings = trial.request.settings
        wanted: list[tuple[str, Path, Job | None]] = [
            *(("output", path, job) for path, job in kept_translations(trial)),
            *((key, path, None) for key in REPORTS if (path := getattr(settings, key))),
        ]
        with trial.request.explaining():
            for key, path, job in wanted:
                _check_writable(path, key)
                if path.exists() and not path.is_file():
                    continue  # a pipe or a device, where nothing is replaced
                if _identity(path) in read:
                    raise InputError(f"--{key} would replace {path}, an input. Name another file.")
                earlier = written.setdefault(_identity(path), (key, job))
                if earlier != (key, job):  # test sets may share a report
                    raise _written_twice(path, earlier[0], key)


def _check_writable(path: Path, key: str) -> None:
    try:
        if path.is_dir():
            problem = "it is a folder"
        elif path.exists() and not os.access(path, os.W_OK):
            problem = "it is read-only"
        else:
            if path.is_file() or not path.exists():  # it will be written beside, and renamed
                tempfile.TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()
            return
    except OSError as error:
        problem = str(error.strerror)
    raise InputError(
        f"--{key}: cannot write {path}: {problem}. Name a file in a folder that exists and that "
        "you may write to."
    )


def _identity(path: Path) -> Hashable:
    """What is equal for two names of one file."""
    if path.exists():
        return path.stat().st_dev, path.stat().st_ino
    return os.path.realpath(path)


def _written_twice(path: Path, first: str, second: str) -> InputError:
    if first != second:
        return InputError(f"--{first} and --{second} both name {path}. Give each its own file.")
    return InputError(
        f"--output: several translations would go to {path}. Put {{system}} or {{test_set}} in "
        "the name, as in {test_set}.{system}.txt."
    )
