"""From the options, and the suite if there is one, to a request for each test set."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtrain.config.documents import KeyPath
from mtrain.config.loading import flag, read_document, validate, with_options
from mtrain.errors import InputError
from mtrain.evaluation.settings import ONLY_FOR_MODELS, Settings, Suite

_ONE_TEST_SETS = ("source", "reference", "hypothesis")


@dataclass(frozen=True)
class Request:
    name: str  # of the test set
    settings: Settings
    place: str | None = None  # where a suite describes it

    @property
    def baseline_is_model(self) -> bool:
        return self.settings.baseline is not None and self.settings.baseline.is_dir()

    @property
    def models(self) -> list[Path]:
        baseline = self.settings.baseline
        return [*self.settings.ckpt, *([baseline] if baseline and self.baseline_is_model else [])]

    def spell(self, key: str) -> str:
        """A setting's name as this user knows it."""
        return key if self.place else flag(key)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Make an error from a suite name its test set, and speak of keys rather than options."""
        try:
            yield
        except InputError as error:
            if not self.place:
                raise
            keys = {flag(key): key for key in Settings.model_fields}
            message = re.sub(r"(?<!\S)--[a-z-]+", lambda x: keys.get(x[0], x[0]), str(error))
            raise InputError(f"{self.place}: {message}") from None


def make_requests(suite: Path | None, options: Mapping[str, Any]) -> list[Request]:
    """An option beats a test set's key, which beats the suite's own."""
    given = with_options(Settings(), **options)
    if suite:
        requests = _read_suite(suite, {key: getattr(given, key) for key in options})
    else:
        requests = [Request("test", given)]
    with requests[0].explaining():
        _refuse_unused(requests[0].settings, requests)
    return requests


def _read_suite(path: Path, options: Mapping[str, Any]) -> list[Request]:
    document = read_document(path)

    def place_of(keys: KeyPath) -> str:
        line = f", line {document.lines[keys]}" if keys in document.lines else ""
        return f"{path}{line}: {'.'.join(keys)}"

    if not isinstance(listed := document.value.get("test_sets"), dict) or not listed:
        raise InputError(
            f"{place_of(('test_sets',))}: give each test set as a line `NAME:` under this key, "
            "with its source and reference indented below it."
        )
    suite = validate(Suite, document.value, place_of)
    if len(listed) > 1 and (keys := [key for key in _ONE_TEST_SETS if key in options]):
        raise InputError(
            f"{flag(keys[0])} belongs to one test set, and {path} has {len(listed)}. Write it "
            "there, under its test set."
        )
    shared = _written(suite, path.parent)
    requests = []
    for name, own in suite.test_sets.items():
        settings = Settings().model_copy(update={**shared, **_written(own, path.parent), **options})
        request = Request(name, settings, place_of(("test_sets", name)))
        with request.explaining():
            _refuse_unused(own, [request])  # what it inherits may be meant for another test set
        requests.append(request)
    return requests


def _written(settings: Settings, folder: Path) -> dict[str, Any]:
    """The keys that a part of the suite sets, with their paths starting at the suite's folder."""
    keys = settings.model_fields_set & set(Settings.model_fields)
    return {key: _anchored(getattr(settings, key), folder) for key in keys}


def _anchored(value: object, folder: Path) -> object:
    if isinstance(value, tuple):
        return tuple(_anchored(each, folder) for each in value)
    if not isinstance(value, Path):
        return value
    path = folder / value
    short = Path(os.path.normpath(path))  # without `ci/..`, unless ci is a link
    return short if os.path.realpath(short) == os.path.realpath(path) else path


def _refuse_unused(settings: Settings, requests: list[Request]) -> None:
    """Refuse a setting for models that none of these requests has a model for."""
    changed = settings.model_dump(include=set(ONLY_FOR_MODELS), exclude_defaults=True)
    if changed and not any(request.models for request in requests):
        raise InputError(f"{flag(next(iter(changed)))} needs --ckpt: a file is not decoded.")
    if settings.output and not any(request.settings.ckpt for request in requests):
        raise InputError("--output needs --ckpt, whose translations it keeps.")
