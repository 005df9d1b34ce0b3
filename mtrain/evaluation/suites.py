"""The settings of `mtrain evaluate`: from options and a suite to a request for each test set."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, field_validator

from mtrain.config.corpora import Corpus, HubCorpus, InBraces
from mtrain.config.parsing import KeyPath, YamlDocument, flag, read_document, validate
from mtrain.config.values import Section, as_list, is_on_hub, option
from mtrain.engines.loading import EngineOptions
from mtrain.errors import InputError
from mtrain.evaluation.values import Drops, Metrics, Minimums, Percent, Points, Scorers
from mtrain.filesystem import real_path
from mtrain.metrics.scores import TOKENISERS
from mtrain.translation.options import File, Files, TranslateOptions

REPORTS = ("junit", "markdown", "html", "segments")
TRANSLATE_OPTIONS = tuple(name for name in TranslateOptions.model_fields if name != "seed")
ENGINE_OPTIONS = tuple(EngineOptions.model_fields)
_OF_ONE_TEST_SET = ("source", "reference", "hypothesis")
_BY_METRIC = ("min_score", "max_drop")


def _corpus(value: object) -> object:
    """On the command line, a corpus in braces arrives as text."""
    if isinstance(value, str) and re.fullmatch(r"\{\s*\w+\s*:.*\}", value.strip(), re.DOTALL):
        return YamlDocument.parse(value, value).value
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _without_languages(corpus: Corpus) -> Corpus:
    if isinstance(corpus, InBraces) and (corpus.source_lang or corpus.target_lang):
        raise ValueError("give the languages with --source-lang and --target-lang, not in braces")
    return corpus


# A path, or any corpus of a config.
CorpusOption = Annotated[Corpus, BeforeValidator(_corpus), AfterValidator(_without_languages)]
CorpusOptions = Annotated[tuple[CorpusOption, ...], BeforeValidator(as_list)]


class Settings(TranslateOptions, EngineOptions):
    """The flags of `mtrain evaluate`, which are also keys of a suite, for one test set."""

    ckpt: Files = option((), "A folder, or hf:ORG/NAME. A run has its own test set.", "PATH")
    hypothesis: CorpusOptions = option((), "A file of translations to score.", "FILE")
    source: CorpusOption | None = option(
        None, "The text to translate, or a corpus (TSV, TMX, PO...) with its reference.", "FILE"
    )
    reference: CorpusOptions = option(
        (), "Correct translations, line by line, or a corpus.", "FILE"
    )
    source_lang: str | None = option(None, "The source's language. Default: the model's.", "LANG")
    target_lang: str | None = option(None, "The target language. Default: the model's.", "LANG")
    tokenize: str | None = option(None, f"BLEU's tokeniser: {', '.join(TOKENISERS)}.")
    lowercase: bool = option(False, "Ignore letter case.")
    metric: Metrics = option((), "A score to add: chrf++ or ter.")
    scorer: Scorers = option(
        (),
        "An outside metric, such as COMET: a command that reads {source}, {hypothesis} and "
        "{reference}, and prints a score for each line.",
        "NAME=COMMAND",
    )
    confidence: bool = option(False, "Give each score a 95% confidence interval.")
    min_bleu: Points | None = option(None, "Exit with 1 if BLEU is lower.")
    min_chrf: Points | None = option(None, "Exit with 1 if chrF is lower.")
    min_score: Minimums = option((), "Exit with 1 if this scorer or metric is lower.", "NAME=X")
    min_quality: Points | None = option(
        None, "Exit with 1 if a model expects a lower chrF. It needs no reference.", "N"
    )
    baseline: CorpusOption | None = option(None, "A model or translations to compare with.", "PATH")
    max_drop: Drops = option(
        (), "Exit with 1 if BLEU is over X below the baseline's. For another score: NAME=X.", "X"
    )
    max_warned: Percent | None = option(
        None, "Exit with 1 if more of the segments have a warning.", "PERCENT"
    )
    output: File | None = option(None, "Save translations; may hold {system} and {test_set}.")
    junit: File | None = option(None, "Write JUnit XML, with a test for each gate.")
    markdown: File | None = option(None, "Write Markdown for a job summary.")
    html: File | None = option(None, "Write a page that shows what changed.")
    segments: File | None = option(
        None, "Write each segment's texts, scores and warnings.", "FILE.tsv"
    )

    @field_validator(*TRANSLATE_OPTIONS, mode="wrap")
    @classmethod
    def _allow_null(cls, value: object, check: Callable[[object], object]) -> object:
        """With null, a test set goes back from the suite's value to the default."""
        return None if value is None else check(value)

    def given(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of some options that the user has set."""
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}


class Suite(Settings):
    """Its own settings are the defaults of its test sets."""

    test_sets: dict[str, Annotated[Settings, BeforeValidator(lambda value: value or {})]]


@dataclass(frozen=True)
class EvaluationRequest:
    name: str  # of the test set
    settings: Settings
    place: str | None = None  # where a suite describes it

    @property
    def baseline_model(self) -> Path | None:
        baseline = self.settings.baseline
        if isinstance(baseline, Path) and (baseline.is_dir() or is_on_hub(baseline)):
            return baseline
        return None

    @property
    def models(self) -> list[Path]:
        return [*self.settings.ckpt, *filter(None, [self.baseline_model])]

    def spell(self, key: str) -> str:
        """A setting's name as the user wrote it: a key in a suite, or else a flag."""
        return key if self.place else flag(key)

    def subject(self, system: str) -> str:
        """How a message names a system. Only a suite's test sets have names of their own."""
        return f"{system} on {self.name}" if self.place else system

    def needs(self, key: str, other: str, why: str) -> InputError:
        return InputError(f"{self.spell(key)} needs {self.spell(other)}, {why}.")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Make an error from a suite name its test set."""
        try:
            yield
        except InputError as error:
            if self.place:
                keys = {flag(key): key for key in Settings.model_fields}
                inner = keys.get(error.place, error.place)
                error.at(f"{self.place}: {inner}" if inner else self.place)
            raise


def make_requests(suite: Path | None, options: Mapping[str, Any]) -> list[EvaluationRequest]:
    """An option overrides a test set's key, and that overrides the suite's own key."""

    def place_of(keys: KeyPath) -> str:
        given = options.get(keys[0])
        # A flag that is given once also arrives as a list, of one string.
        is_list = isinstance(given, list | tuple) and list(map(type, given)) != [str]
        return f"{flag(keys[0])}[{keys[1]}]" if is_list and keys[1:] else flag(keys[0])

    settings = validate(Settings, dict(options), place_of)
    requests = (
        _read_suite(suite, settings.given(options))
        if suite
        else [EvaluationRequest("test", settings)]
    )
    with requests[0].explaining():
        _refuse_unused(requests[0].settings, requests)
    return requests


def _read_suite(path: Path, options: Mapping[str, Any]) -> list[EvaluationRequest]:
    document = read_document(path)

    def place_of(keys: KeyPath) -> str:
        line = f", line {document.lines[keys]}" if keys in document.lines else ""
        return f"{path}{line}: {'.'.join(keys)}"

    if not isinstance(named := document.value.get("test_sets"), dict) or not named:
        raise InputError(
            "give each test set as a line `NAME:` under this key, with its source and reference "
            "indented below it.",
            place=place_of(("test_sets",)),
        )
    parts: list[tuple[KeyPath, object]] = [(("test_sets", name), named[name]) for name in named]
    for at, part in [((), document.value), *parts]:
        if isinstance(part, dict) and "scorer" in part:
            raise InputError(
                "a suite can't name a scorer, because reading a file must never run a program.",
                "Give --scorer on the command line. The suite may have gates for it.",
                place_of((*at, "scorer")),
            )
    suite = validate(Suite, document.value, place_of)
    if len(named) > 1 and (keys := [key for key in _OF_ONE_TEST_SET if key in options]):
        raise InputError(
            f"{flag(keys[0])} belongs to one test set, and {path} has {len(named)}.",
            "Write it there, under its test set.",
        )
    shared = _written(suite, path.parent)
    requests = []
    for name, own in suite.test_sets.items():
        settings = _layered(shared, _written(own, path.parent), options)
        request = EvaluationRequest(name, settings, place_of(("test_sets", name)))
        with request.explaining():
            _refuse_unused(own, [request])  # what it inherits may be meant for another test set
        requests.append(request)
    return requests


def _layered(*layers: Mapping[str, Any]) -> Settings:
    """A later layer replaces a key. But a limit for one score leaves those for the others."""
    keys: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            adds = key in _BY_METRIC and value  # null removes them all
            keys[key] = tuple(dict([*keys.get(key, ()), *value]).items()) if adds else value
    return Settings().model_copy(update=keys)


def _written(settings: Settings, folder: Path) -> dict[str, Any]:
    """The keys that a part of the suite sets, with their paths starting at the suite's folder."""
    given = settings.given(Settings.model_fields)
    return {key: _anchored(value, folder) for key, value in given.items()}


def _anchored(value: object, folder: Path) -> object:
    if isinstance(value, tuple):
        return tuple(_anchored(each, folder) for each in value)
    if isinstance(value, HubCorpus) and (folder / value.dataset).is_dir():
        return value.model_copy(update={"dataset": str(folder / value.dataset)})
    if isinstance(value, Section):
        return value.model_copy(update={key: _anchored(each, folder) for key, each in value})
    if not isinstance(value, Path) or is_on_hub(value):
        return value
    path = folder / value
    short = Path(os.path.normpath(path))  # without `ci/..`, unless ci is a link
    return short if real_path(short) == real_path(path) else path


def _refuse_unused(settings: Settings, requests: list[EvaluationRequest]) -> None:
    """Refuse a decoding option if none of these requests has a model."""
    given = settings.given([*TRANSLATE_OPTIONS, *ENGINE_OPTIONS])
    changed = [k for k, v in given.items() if v is not False and v not in (None, "auto", ())]
    first = requests[0]
    if changed and not any(request.models for request in requests):
        raise first.needs(changed[0], "ckpt", "as a file is not decoded")
    if settings.output and not any(request.settings.ckpt for request in requests):
        raise first.needs("output", "ckpt", "whose translations it keeps")
