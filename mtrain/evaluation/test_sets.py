"""Reading a test set and finding its systems, so that no error waits until a model is loaded."""

import logging
import os
import re
import tempfile
from collections.abc import Hashable, Iterator, Mapping, Sequence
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


@dataclass(frozen=True)
class System:
    path: Path
    translations: list[str] | Job  # a file's lines, or the way to get a model's


@dataclass(frozen=True)
class TestSet:
    """Systems and a test set whose files have been read and found to match."""

    request: Request
    language: str
    scorer: Scorer
    sources: list[str] | None
    references: list[list[str]]
    reference_files: Sequence[Path]
    systems: list[System]
    baseline: System | None
    inputs: list[Path]  # every file that it reads

    @property
    def all_systems(self) -> list[System]:
        return [*self.systems, self.baseline] if self.baseline else self.systems


def prepare_test_sets(request: Request, order: Sequence[str] = ()) -> list[TestSet]:
    """One test_set, unless runs bring test sets of their own that differ.

    `order` has "ckpt" or "hypothesis" for each system. Without it, the models come first.
    """
    settings = request.settings
    _check(request)
    models = {path: Model.find(path, settings) for path in request.models}
    language = _target_language(settings.target_lang, list(models.values()))
    if not settings.tokenize and not english_name(language):
        log.warning(f"{language} is no known language code, so BLEU splits words as in English.")
    scorer = Scorer(language, settings.tokenize, settings.lowercase, settings.metric)
    reader = _Reader(request, models, language, scorer)
    if settings.reference:
        return [reader.read(_in_order(request, order), settings.source, settings.reference)]

    test_sets: list[TestSet] = []
    for path in settings.ckpt:
        source, reference = models[path].stored_test_set()
        test_set = reader.read([("ckpt", path)], source, [reference])
        if test_sets and _has_same_text(test_set, test_sets[-1]):
            last = test_sets.pop()
            test_set = replace(
                last, systems=last.systems + test_set.systems, inputs=last.inputs + test_set.inputs
            )
        test_sets.append(test_set)
    if any(test_set.references != test_sets[0].references for test_set in test_sets):
        log.warning("These runs keep different test sets, so their scores can't be compared.")
    return test_sets


def _check(request: Request) -> None:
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
    if request.baseline_is_model and given.reference and not given.source:
        raise InputError(
            f"--baseline {given.baseline} is a folder, and a model needs --source to translate."
        )
    if not (request.models or given.target_lang or given.tokenize):
        raise InputError("--hypothesis needs --target-lang, which chooses BLEU's tokeniser.")


def _target_language(given: str | None, models: list[Model]) -> str:
    language = given or (models[0].target_lang if models else "")
    earlier = [language]  # all of them, since zh fits zh-Hans and zh-Hant, which differ
    for model in models:
        for other in earlier:
            if fit(model.target_lang, other) is Fit.NONE:
                raise InputError(
                    f"{model.path} translates into {model.target_lang}, not {other}. Evaluate one "
                    "target language at a time."
                )
        earlier.append(model.target_lang)
    return language


def _in_order(request: Request, order: Sequence[str]) -> list[tuple[str, Path]]:
    waiting = {"ckpt": list(request.settings.ckpt), "hypothesis": list(request.settings.hypothesis)}
    if sorted(order) != [kind for kind, paths in waiting.items() for _ in paths]:
        order = [kind for kind, paths in waiting.items() for _ in paths]  # some are a suite's
    return [(kind, waiting[kind].pop(0)) for kind in order]


def _has_same_text(one: TestSet, other: TestSet) -> bool:
    return (one.sources, one.references) == (other.sources, other.references)


@dataclass(frozen=True)
class _Reader:
    request: Request
    models: dict[Path, Model]
    language: str
    scorer: Scorer

    def read(
        self, systems: list[tuple[str, Path]], source: Path | None, references: Sequence[Path]
    ) -> TestSet:
        all_systems = list(systems)
        if baseline := self.request.settings.baseline:
            all_systems.append(
                ("ckpt" if self.request.baseline_is_model else "hypothesis", baseline)
            )
        test_set = [source, *references] if source else [*references]
        scored = [*(path for kind, path in all_systems if kind == "hypothesis"), *references]
        paths = [source, *scored] if source else scored
        texts = dict(zip(paths, read_aligned(paths), strict=True))  # at once: any may be a pipe
        for path in reversed(test_set):
            if not any(map(str.strip, texts[path])):
                raise InputError(
                    f"{path} is empty. Give a test set with at least one line of text."
                )
        for path in scored:
            self.scorer.check_lengths(texts[path], str(path))
        for path in references:
            warn_about_reference(path, texts[path], self.scorer.tokeniser)

        sources = tuple(texts[source]) if source else ()
        models = [self.models[path] for kind, path in all_systems if kind == "ckpt"]
        languages = sorted({model.source_lang for model in models})
        if any(fit(one, other) is Fit.NONE for one, other in combinations(languages, 2)):
            log.warning(f"{source} goes to models that read {' and '.join(languages)}.")
        found = [
            System(path, Job(self.models[path], sources, source) if kind == "ckpt" else texts[path])
            for kind, path in all_systems
        ]
        return TestSet(
            self.request,
            self.language,
            self.scorer,
            sources=texts[source] if source else None,
            references=[texts[path] for path in references],
            reference_files=references,
            systems=found[: len(systems)],
            baseline=found[-1] if baseline else None,
            inputs=[*paths, *(path for model in models for path in model.files)],
        )


MANY_TOKENISED_LINES = 100  # as in sacreBLEU
NOTABLE_SHARE = 0.05  # of the lines; any real test set has a few odd ones
CONVERT_TO_NFC = (
    'python -X utf8 -c "import sys, unicodedata; '
    "sys.stdout.write(unicodedata.normalize('NFC', sys.stdin.read()))\""
)


def warn_about_reference(path: Path, lines: Sequence[str], tokeniser: str) -> None:
    language = unspaced_language(lines)
    if not language or tokeniser in (TOKENISER_OF[language], "char"):
        return
    is_cut_into_words = sum(map(len, lines)) < 5 * sum(len(line.split()) for line in lines)
    if not (tokeniser == "none" and is_cut_into_words):
        log.warning(
            f"{path} is mostly {english_name(language)}, but BLEU's tokeniser is {tokeniser}, "
            f"which makes the score misleading. Use --target-lang {language}, without --tokenize."
        )


def warn_about_system(path: Path, lines: Sequence[str], test_set: TestSet) -> None:
    notable = NOTABLE_SHARE * len(lines)
    tokenised = sum(line.endswith(" .") for line in lines)
    if tokenised >= max(MANY_TOKENISED_LINES, notable) and test_set.scorer.tokeniser != "none":
        log.warning(
            f'{path}: {tokenised:,} translations end in " ." and so look tokenised. Score plain '
            "text, or use --tokenize none if the references are tokenised too."
        )
    for reference in zip(test_set.reference_files, test_set.references, strict=True):
        _warn_about_normal_form(dict([(path, lines), reference]))


def _warn_about_normal_form(texts: Mapping[Path, Sequence[str]]) -> None:
    """Warn if one text has many lines that are not in form NFC, and the other has almost none."""
    counts = {path: sum(not is_normalized("NFC", x) for x in texts[path]) for path in texts}
    nfc, not_nfc = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    if counts[not_nfc] > max(NOTABLE_SHARE * len(texts[nfc]), 10 * counts[nfc]):
        log.warning(
            f"{nfc} is in Unicode normal form NFC, but {counts[not_nfc]:,} lines of {not_nfc} are "
            "not. Letters that look the same then do not match, so the scores are too low. "
            f"Score a converted copy of {not_nfc} instead: {CONVERT_TO_NFC} < OLD > NEW"
        )


def kept_translations(test_set: TestSet) -> Iterator[tuple[Path, Job]]:
    """The file that `--output` names for each model."""
    if pattern := test_set.request.settings.output:
        for system in test_set.systems:
            if isinstance(system.translations, Job):
                names = {"{system}": str(system.path), "{test_set}": test_set.request.name}
                path = str(pattern)
                for mark, name in names.items():
                    path = path.replace(mark, re.sub(r"[^\w.-]+", "-", name).strip(".-") or "_")
                yield Path(path), system.translations


def check_destinations(test_sets: Sequence[TestSet], suite: Path | None) -> None:
    """Refuse a file that can't be written, that is read, or that would be written twice."""
    inputs = [path for test_set in test_sets for path in test_set.inputs] + (
        [suite] if suite else []
    )
    read = set(map(_identity, inputs))
    written: dict[Hashable, tuple[str, Job | None]] = {}
    for test_set in test_sets:
        settings = test_set.request.settings
        wanted: list[tuple[str, Path, Job | None]] = [
            *(("output", path, job) for path, job in kept_translations(test_set)),
            *((key, path, None) for key in REPORTS if (path := getattr(settings, key))),
        ]
        with test_set.request.explaining():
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
