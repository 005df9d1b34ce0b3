"""The options of `mtrain evaluate`, which are also the keys of a suite."""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from mtrain.config.schema import Hardware
from mtrain.config.values import Location, Section, Seed, Whole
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
