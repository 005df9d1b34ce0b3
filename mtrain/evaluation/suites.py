"""The options of `mtrain evaluate`, which are also the keys of a suite."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from mtrain.config.loading import KeyPath, flag, read_document, validate, with_options
from mtrain.config.schema import Hardware
from mtrain.config.values import Location, Section, Seed, Whole
from mtrain.errors import InputError
from mtrain.metrics.scores import METRIC_NAMES


def _listed(value: object) -> object:
    """Let one value stand for a list of it, and null for an empty one."""
    is_many = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return value if is_many else [] if value is None else [value]


def _path_as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _points(value: float) -> float:
    if not 0 <= value <= 100:
        raise ValueError(f"give a score from 0 to 100, not {value}")
    return value


def _metrics(given: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(name.strip().lower() for each in given for name in each.split(","))
    if unknown := [name for name in names if name not in METRIC_NAMES]:
        raise ValueError(f"there is no {unknown[0]}. Use {', '.join(METRIC_NAMES)}")
    return names


File = Annotated[Location, BeforeValidator(_path_as_text)]
Files = Annotated[tuple[File, ...], BeforeValidator(_listed)]
Points = Annotated[float, Field(allow_inf_nan=True), AfterValidator(_points)]


class Decoding(Section):
    """`translate`'s options. Their ranges are checked against each model's own settings."""

    beam: Whole | None = None
    batch_size: Whole | None = None
    length_penalty: float | None = None
    max_length: Whole | None = None
    sample: bool = False
    temperature: float | None = None
    top_p: float | None = None
    split_sentences: bool = False
    glossary: File | None = None
    keep_placeholders: bool = False


class Running(Hardware):
    engine: str | None = None
    int8: bool = False


class Settings(Decoding, Running):
    """All that can be said about one test set."""

    ckpt: Files = ()
    hypothesis: Files = ()
    source: File | None = None
    reference: Files = ()
    target_lang: str | None = None
    tokenize: str | None = None
    lowercase: bool = False
    metric: Annotated[tuple[str, ...], BeforeValidator(_listed), AfterValidator(_metrics)] = ()
    confidence: bool = False
    seed: Seed = 12345  # sacreBLEU's, so that both draw the same resamples
    min_bleu: Points | None = None
    min_chrf: Points | None = None
    baseline: File | None = None
    max_drop: Points | None = None
    output: File | None = None
    junit: File | None = None
    markdown: File | None = None
    html: File | None = None


class Suite(Settings):
    """Its own settings hold for every test set that does not say otherwise."""

    test_sets: dict[str, Annotated[Settings, BeforeValidator(lambda value: value or {})]]


REPORTS = ("junit", "markdown", "html")
ONLY_FOR_MODELS = (*Decoding.model_fields, *Running.model_fields)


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
