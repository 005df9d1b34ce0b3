"""Reading test sets, and checking everything that can be checked before a model is loaded."""

import logging
import os
import re
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from unicodedata import is_normalized

from mtrain.errors import InputError
from mtrain.evaluation.suites import REPORTS, Request
from mtrain.evaluation.systems import Job, Model
from mtrain.files import read_aligned
from mtrain.languages import Fit, english_name, fit
from mtrain.metrics.scores import TOKENISER_OF, Scorer
from mtrain.text.words import unspaced_language

log = logging.getLogger(__name__)

MANY_TOKENISED_LINES = 100  # as in sacreBLEU
NOTABLE_SHARE = 0.05  # of the lines; every real test set has a few unusual ones
CONVERT_TO_NFC = (
    'python -X utf8 -c "import sys, unicodedata; '
    "sys.stdout.write(unicodedata.normalize('NFC', sys.stdin.read()))\" < OLD > NEW"
)

Entry = Path | Model  # a system that is not read yet: a file of translations, or a model


@dataclass(frozen=True)
class System:
    path: Path
    translations: list[str] | Job  # the lines of a file, or the job in which a model makes them


@dataclass(frozen=True)
class TestSet:
    """Sources and references with equal numbers of lines, and the systems to score on them."""

    request: Request
    scorer: Scorer
    sources: list[str] | None
    references: list[list[str]]
    reference_files: Sequence[Path]
    systems: list[System]  # with the baseline last, if there is one
    inputs: list[Path]  # every file that is read

    @property
    def baseline(self) -> System | None:
        return self.systems[-1] if self.request.settings.baseline else None


def prepare_test_sets(request: Request, order: Sequence[str] = ()) -> list[TestSet]:
    """Read the request's test set. Without --reference, read the one that each run keeps.

    `order` has "ckpt" or "hypothesis" for each system. Without it, the models come first.
    """
    settings = request.settings
    _check_options(request)
    models = {path: Model.find(path, settings) for path in request.models}
    language = _target_language(settings.target_lang, list(models.values()))
    if not settings.tokenize and not english_name(language):
        log.warning(f"{language} is no known language code, so BLEU splits words as in English.")
    scorer = Scorer(language, settings.tokenize, settings.lowercase, settings.metric)
    baseline = [models.get(settings.baseline, settings.baseline)] if settings.baseline else []
    if settings.reference:
        entries = _in_order([models[path] for path in settings.ckpt], settings.hypothesis, order)
        return [_read(request, scorer, [*entries, *baseline], settings.source, settings.reference)]

    test_sets: list[TestSet] = []
    for path in settings.ckpt:
        source, reference = models[path].stored_test_set()
        new = _read(request, scorer, [models[path], *baseline], source, [reference])
        last = test_sets[-1] if test_sets else None
        if last and (last.sources, last.references) == (new.sources, new.references):
            systems = [x for x in last.systems if x is not last.baseline] + new.systems
            test_sets[-1] = replace(last, systems=systems, inputs=last.inputs + new.inputs)
        else:
            test_sets.append(new)
    if any(test_set.references != test_sets[0].references for test_set in test_sets):
        log.warning("These runs keep different test sets, so their scores can't be compared.")
    return test_sets


def _check_options(request: Request) -> None:
    given = request.settings
    if not given.ckpt and not given.hypothesis:
        raise InputError("Give a model with --ckpt, or a file of translations with --hypothesis.")
    if given.max_drop is not None and not given.baseline:
        raise InputError("--max-drop needs --baseline, the model or file to measure the drop from.")
    if given.hypothesis and not given.reference:
        raise InputError("--hypothesis needs --reference, the file to compare it with.")
    if given.ckpt and bool(given.source) != bool(given.reference):
        raise InputError(
            "Give --source and --reference together, or neither to use the run's test set."
        )
    if given.max_warned is not None and given.reference and not given.source:
        raise InputError("--max-warned needs --source, the text to check the translations against.")
    if request.baseline_is_model and given.reference and not given.source:
        raise InputError(
            f"--baseline {given.baseline} is a folder, and a model needs --source to translate."
        )
    if not (request.models or given.target_lang or given.tokenize):
        raise InputError("--hypothesis needs --target-lang, which chooses BLEU's tokeniser.")


def _target_language(given: str | None, models: list[Model]) -> str:
    """Compare every pair of languages, because zh fits zh-Hans and zh-Hant, but those differ."""
    languages = [given] if given else []
    for model in models:
        for language in languages:
            if fit(model.target_lang, language) is Fit.NONE:
                raise InputError(
                    f"{model.path} translates into {model.target_lang}, not {language}. Evaluate "
                    "one target language at a time."
                )
        languages.append(model.target_lang)
    return languages[0] if languages else ""


def _in_order(models: list[Model], files: Sequence[Path], order: Sequence[str]) -> list[Entry]:
    if sorted(order) != ["ckpt"] * len(models) + ["hypothesis"] * len(files):
        return [*models, *files]  # not all of them come from the command line
    remaining: dict[str, Iterator[Entry]] = {"ckpt": iter(models), "hypothesis": iter(files)}
    return [next(remaining[option]) for option in order]


def _read(
    request: Request,
    scorer: Scorer,
    entries: list[Entry],
    source: Path | None,
    references: Sequence[Path],
) -> TestSet:
    scored = [*(entry for entry in entries if isinstance(entry, Path)), *references]
    paths = [source, *scored] if source else scored
    texts = dict(zip(paths, read_aligned(paths), strict=True))  # together: any may be a pipe
    for path in filter(None, [*references, source]):
        if not any(map(str.strip, texts[path])):
            raise InputError(f"{path} is empty. Give a test set with at least one line of text.")
    for path in scored:
        scorer.check_lengths(texts[path], str(path))
    for path in references:
        _warn_about_tokeniser(path, texts[path], scorer.tokeniser)
    models = [entry for entry in entries if isinstance(entry, Model)]
    languages = sorted({model.source_lang for model in models})
    if any(fit(one, other) is Fit.NONE for one, other in combinations(languages, 2)):
        log.warning(f"{source} goes to models that read {' and '.join(languages)}.")

    sources = texts[source] if source else None
    systems = [
        System(entry, texts[entry])
        if isinstance(entry, Path)
        else System(entry.path, Job(entry, tuple(sources or ()), source))
        for entry in entries
    ]
    inputs = [*paths, *(path for model in models for path in model.files)]
    reference_lines = [texts[path] for path in references]
    return TestSet(request, scorer, sources, reference_lines, references, systems, inputs)


def _warn_about_tokeniser(path: Path, reference: Sequence[str], tokeniser: str) -> None:
    language = unspaced_language(reference)
    if not language or tokeniser in (TOKENISER_OF[language], "char"):
        return
    is_tokenised = sum(map(len, reference)) < 5 * sum(len(line.split()) for line in reference)
    if not (tokeniser == "none" and is_tokenised):
        log.warning(
            f"{path} is mostly {english_name(language)}, but BLEU's tokeniser is {tokeniser}, "
            f"which makes the score misleading. Use --target-lang {language}, without --tokenize."
        )


def warn_about_system(path: Path, lines: Sequence[str], test_set: TestSet) -> None:
    """Warn if translations look tokenised, or differ from a reference in Unicode normal form."""
    notable = NOTABLE_SHARE * len(lines)
    tokenised = sum(line.endswith(" .") for line in lines)
    if tokenised >= max(MANY_TOKENISED_LINES, notable) and test_set.scorer.tokeniser != "none":
        log.warning(
            f'{path}: {tokenised:,} translations end in " ." and so look tokenised. Score plain '
            "text, or use --tokenize none if the references are tokenised too."
        )
    for file, reference in zip(test_set.reference_files, test_set.references, strict=True):
        counts = [sum(not is_normalized("NFC", x) for x in text) for text in (lines, reference)]
        if max(counts) > max(notable, 10 * min(counts)):
            in_nfc, other = (path, file) if counts[0] < counts[1] else (file, path)
            log.warning(
                f"{in_nfc} is in Unicode normal form NFC, but {max(counts):,} lines of {other} are "
                "not. Letters that look the same then do not match, so the scores are too low. "
                f"Score a converted copy of {other} instead: {CONVERT_TO_NFC}"
            )


def output_files(test_set: TestSet) -> Iterator[tuple[Path, Job]]:
    """The file that `--output` names for each model, other than the baseline."""
    pattern = test_set.request.settings.output
    for system in test_set.systems:
        if pattern and isinstance(system.translations, Job) and system is not test_set.baseline:
            names = {"{system}": str(system.path), "{test_set}": test_set.request.name}
            path = str(pattern)
            for field, name in names.items():
                path = path.replace(field, re.sub(r"[^\w.-]+", "-", name).strip(".-") or "_")
            yield Path(path), system.translations


def check_destinations(test_sets: Sequence[TestSet], suite: Path | None) -> None:
    """Refuse an output that can't be written, that is an input, or that would be written twice."""
    inputs = {_file_id(path) for each in test_sets for path in [*each.inputs, suite] if path}
    written: dict[Hashable, tuple[str, Job | None]] = {}
    for test_set in test_sets:
        settings = test_set.request.settings
        outputs: list[tuple[str, Path, Job | None]] = [
            *(("output", path, job) for path, job in output_files(test_set)),
            *((key, path, None) for key in REPORTS if (path := getattr(settings, key))),
        ]
        with test_set.request.explaining():
            for key, path, job in outputs:
                if problem := _why_not_writable(path):
                    raise InputError(
                        f"--{key}: cannot write {path}: {problem}. Name a file in a folder that "
                        "exists and that you may write to."
                    )
                if path.exists() and not path.is_file():
                    continue  # writing to a pipe or a device replaces nothing
                if _file_id(path) in inputs:
                    raise InputError(f"--{key} would replace {path}, an input. Name another file.")
                first_key, first_job = written.setdefault(_file_id(path), (key, job))
                if first_key != key:
                    raise InputError(f"--{first_key} and --{key} both name {path}. Use two files.")
                if first_job != job:  # a report has no job, so test sets may share one
                    raise InputError(
                        f"--output: several translations would go to {path}. Put {{system}} or "
                        "{test_set} in the name, as in {test_set}.{system}.txt."
                    )


def _why_not_writable(path: Path) -> str | None:
    try:
        if path.is_dir():
            return "it is a folder"
        if path.exists() and not os.access(path, os.W_OK):
            return "it is read-only"
        if path.is_file() or not path.exists():  # writing makes a temporary file in its folder
            tempfile.TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()
    except OSError as error:
        return str(error.strerror)
    return None


def _file_id(path: Path) -> Hashable:
    """A value that is equal for two names of one file, such as a link and its target."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else os.path.realpath(path)
