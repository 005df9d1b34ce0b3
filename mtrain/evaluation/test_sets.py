"""Reading test sets, and checking everything that can be checked before a model is loaded."""

import logging
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from pathlib import Path

from mtrain.config.corpora import Corpus
from mtrain.errors import InputError
from mtrain.evaluation import misleading
from mtrain.evaluation.gates import (
    has_gate,
    refuse_gates_without_reference,
    refuse_impossible_gates,
)
from mtrain.evaluation.inputs import CorpusRows, Input, Languages, read_inputs
from mtrain.evaluation.outside import OutsideScorer
from mtrain.evaluation.pairing import MatchedTexts, NamedText, match
from mtrain.evaluation.suites import REPORTS, EvaluationRequest
from mtrain.evaluation.systems import EvaluatedModel, TranslationJob
from mtrain.files import is_stream
from mtrain.languages import UNDETERMINED, Fit, english_name, fit
from mtrain.metrics.scores import Scorer, is_blank
from mtrain.storage.outputs import Outputs, identity
from mtrain.text.language_groups import reads

log = logging.getLogger(__name__)

UnreadSystem = Corpus | EvaluatedModel  # a file of translations, or a model


@dataclass(frozen=True)
class NamedSystem:
    name: str
    translations: list[str] | TranslationJob  # a file's lines, or the job that makes them


@dataclass(frozen=True)
class TestSet:
    """Sources and references with equal numbers of lines, and the systems to score on them."""

    request: EvaluationRequest
    scorer: Scorer | None  # None without references
    outside_scorers: list[OutsideScorer]
    sources: list[str] | None
    named_references: list[NamedText]
    systems: list[NamedSystem]  # with the baseline last, if there is one
    inputs: list[Path]  # every file that is read

    @property
    def references(self) -> list[list[str]]:
        return [each.lines for each in self.named_references]

    @property
    def size(self) -> int:
        return len(self.sources or self.references[0])

    @property
    def baseline(self) -> NamedSystem | None:
        return self.systems[-1] if self.request.settings.baseline else None

    def check_output(self, output: NamedText) -> None:
        """A model that has learned from text in subwords writes their marks too."""
        if has_gate(self.request):
            with self.request.explaining():
                misleading.refuse_subwords(output, self.sources, self.named_references)


def prepare_test_sets(request: EvaluationRequest, order: Sequence[str] = ()) -> list[TestSet]:
    """Read the request's test set. If it names none, read the one that each run keeps.

    `order` has "ckpt" or "hypothesis" for each system. Without it, the models come first.
    """
    settings = request.settings
    _check_options(request)
    models = EvaluatedModel.find_all(request.models, settings)
    languages = (
        _source_language(request, list(models.values())),
        _target_language(settings.target_lang, list(models.values())),
    )
    refuse_impossible_gates(request, models)
    outside = [OutsideScorer.parse(name, command) for name, command in settings.scorer]
    baseline: list[UnreadSystem] = [settings.baseline] if settings.baseline else []
    if request.baseline_model:
        baseline = [models[request.baseline_model]]
    read = partial(_read, request, outside, languages)
    if settings.source or settings.reference:
        entries = _in_order([models[path] for path in settings.ckpt], settings.hypothesis, order)
        return [read([*entries, *baseline], settings.source, settings.reference)]

    test_sets: list[TestSet] = []
    for path in settings.ckpt:
        source, reference = models[path].stored_test_set()
        new = read([models[path], *baseline], source, [reference])
        last = test_sets[-1] if test_sets else None
        if last and (last.sources, last.references) == (new.sources, new.references):
            systems = [x for x in last.systems if x is not last.baseline] + new.systems
            test_sets[-1] = replace(last, systems=systems, inputs=last.inputs + new.inputs)
        else:
            test_sets.append(new)
    if any(test_set.references != test_sets[0].references for test_set in test_sets):
        log.warning("These runs keep different test sets, so their scores can't be compared.")
    return test_sets


def _check_options(request: EvaluationRequest) -> None:
    given, key = request.settings, request.spell
    if not given.ckpt and not given.hypothesis:
        raise InputError(
            f"Give a model with {key('ckpt')}, or a file of translations with {key('hypothesis')}."
        )
    if not given.source and not given.reference:
        _check_sides(request, has_source=not given.hypothesis, has_reference=not given.hypothesis)


def _check_sides(request: EvaluationRequest, has_source: bool, has_reference: bool) -> None:
    given, key = request.settings, request.spell
    if given.hypothesis and not (has_reference or (has_source and given.scorer)):
        why = f"the file to compare it with, or {key('source')} and a --scorer"
        raise request.needs("hypothesis", "reference", why)
    if given.ckpt and not has_source:
        raise InputError(
            f"Give {key('source')} and {key('reference')} together, or a corpus with both "
            "languages (such as test.tsv) as one of them. Without them, the run's test set is used."
        )
    if not has_reference:
        refuse_gates_without_reference(request)
    if given.max_warned is not None and not has_source:
        raise request.needs("max_warned", "source", "the text to check the translations against")
    if request.baseline_model and not has_source:
        raise InputError(
            f"{key('baseline')} {given.baseline} is a folder, and a model needs {key('source')} to "
            "translate."
        )


def _source_language(request: EvaluationRequest, models: list[EvaluatedModel]) -> str | None:
    given = request.settings.source_lang
    for model in models:
        own = model.source_lang
        if given and fit(own, given) is Fit.NONE and not reads(own, given):
            raise InputError(
                f"{model.path} translates from {model.source_lang}, not {given}.",
                f"Correct {request.spell('source_lang')}, or leave it out.",
            )
    return given or next((x.source_lang for x in models if x.source_lang != UNDETERMINED), None)


def _target_language(given: str | None, models: list[EvaluatedModel]) -> str | None:
    """Compare every pair of languages, because zh fits zh-Hans and zh-Hant, but those differ."""
    languages = [given] if given else []
    for model in models:
        for language in languages:
            if fit(model.target_lang, language) is Fit.NONE:
                raise InputError(
                    f"{model.path} translates into {model.target_lang}, not {language}.",
                    "Evaluate one target language at a time.",
                )
        languages.append(model.target_lang)
    return languages[0] if languages else None


def _in_order(
    models: list[EvaluatedModel], files: Sequence[Corpus], order: Sequence[str]
) -> list[UnreadSystem]:
    if sorted(order) != ["ckpt"] * len(models) + ["hypothesis"] * len(files):
        return [*models, *files]  # not all of them come from the command line
    remaining: dict[str, Iterator[UnreadSystem]] = {"ckpt": iter(models), "hypothesis": iter(files)}
    return [next(remaining[option]) for option in order]


def _read(
    request: EvaluationRequest,
    outside: list[OutsideScorer],
    languages: Languages,
    entries: list[UnreadSystem],
    source: Corpus | None,
    references: Sequence[Corpus],
) -> TestSet:
    models = [entry for entry in entries if isinstance(entry, EvaluatedModel)]
    files = [entry for entry in entries if not isinstance(entry, EvaluatedModel)]
    inputs = read_inputs([source, *references] if source else references, files, languages)
    # An input with both languages also gives the side that the user has left out.
    source = source or next((x for x in references if inputs[x].has_both_sides), None)
    references = references or [x for x in [source] if x and _is_translated(inputs[x], languages)]
    _check_sides(request, bool(source), bool(references))
    for each in outside:
        each.check_files(bool(source), bool(references))
    scorer = _scorer(request, languages[1], bool(references))
    texts = match(
        inputs[source].side("src", languages[0]) if source else None,
        [inputs[each].side("ref", languages[1]) for each in references],
        [inputs[each].side("hyp", languages[1]) for each in files],
    )
    _check_texts(texts, scorer, has_gate(request))
    tables = {key: each for key, each in inputs.items() if isinstance(each, CorpusRows)}
    if source in references[:1] and source in tables and tables[source].lacks_header:
        misleading.warn_about_columns(texts, is_declared=bool(languages[0]))
    for file, system in zip(files, texts.systems, strict=True):
        if file in tables and tables[file].columns_are_guessed:
            misleading.warn_if_reference_column(system, texts.references)

    name, sources = texts.source or ("", None)
    read = sorted({model.source_lang for model in models})
    if any(fit(one, other) is Fit.NONE for one, other in combinations(read, 2)):
        log.warning(f"{name} goes to models that read {' and '.join(read)}.")
    translated = iter(texts.systems)
    lines = tuple(sources or ())
    systems = [
        NamedSystem(str(entry.path), TranslationJob(entry.reading(source), lines, name))
        if isinstance(entry, EvaluatedModel)
        else NamedSystem(*next(translated))
        for entry in entries
    ]
    owners: list[Input | EvaluatedModel] = [*inputs.values(), *models]
    paths = [path for each in owners for path in each.files]
    return TestSet(request, scorer, outside, sources, texts.references, systems, paths)


def _is_translated(source: Input, languages: Languages) -> bool:
    """A catalogue that nobody has translated yet is only a source."""
    return source.has_both_sides and any(source.side("ref", languages[1]).texts.values())


def _scorer(request: EvaluationRequest, language: str | None, has_reference: bool) -> Scorer | None:
    """For BLEU and chrF. Without references there is none, so no tokeniser must be installed."""
    given = request.settings
    if not has_reference:
        for key in ["metric", "tokenize", "lowercase"] + ["confidence"] * (not given.scorer):
            if getattr(given, key):
                log.warning(f"{request.name} has no reference: {request.spell(key)} does nothing.")
        return None
    if not given.tokenize:
        if not language:
            raise request.needs("hypothesis", "target_lang", "which chooses BLEU's tokeniser")
        if not english_name(language):
            log.warning(
                f"{language} is no known language code, so BLEU splits words as in English."
            )
    return Scorer(language or "", given.tokenize, given.lowercase, given.metric)


def _check_texts(texts: MatchedTexts, scorer: Scorer | None, is_gated: bool) -> None:
    for name, lines in filter(None, [*texts.references, texts.source]):
        if all(map(is_blank, lines)):
            raise InputError(f"{name} is empty.", "Give a test set with at least one line of text.")
    if is_gated:
        sources = texts.source.lines if texts.source else None
        for system in texts.systems:
            misleading.refuse_subwords(system, sources, texts.references)
        for reference in texts.references:
            misleading.refuse_subwords(reference, sources)
    if texts.source:
        misleading.warn_about_text(texts.source)
    if scorer:
        for name, lines in [*texts.systems, *texts.references]:
            scorer.check_lengths(lines, name)
        misleading.warn_about_references(texts.references, scorer)


def output_files(test_set: TestSet) -> Iterator[tuple[Path, TranslationJob]]:
    """The file that `--output` names for each model, other than the baseline."""
    pattern = test_set.request.settings.output
    for system in test_set.systems:
        if (
            pattern
            and isinstance(system.translations, TranslationJob)
            and system is not test_set.baseline
        ):
            names = {"{system}": system.name, "{test_set}": test_set.request.name}
            path = str(pattern)
            for field, name in names.items():
                path = path.replace(field, re.sub(r"[^\w.-]+", "-", name).strip(".-") or "_")
            yield Path(path), system.translations


def check_destinations(test_sets: Sequence[TestSet], suite: Path | None) -> None:
    """Refuse an output that can't be written, that is an input, or that would be written twice."""
    # Any word of a scorer's command may be a file that it reads, such as its script.
    scripts = [Path(word) for each in test_sets[0].outside_scorers for word in each.words]
    outputs = Outputs([suite, *scripts, *(path for each in test_sets for path in each.inputs)])
    jobs: dict[Hashable, TranslationJob | None] = {}

    def check(option: str, path: Path, job: TranslationJob | None) -> None:
        outputs.add(path, option)
        # A report has no job, so test sets may share one.
        if not is_stream(path) and jobs.setdefault(identity(path), job) != job:
            remedy = "Put {system} or {test_set} in the name, as in {test_set}.{system}.txt."
            raise InputError(f"several translations would go to {path}.", remedy, option)

    for test_set in test_sets:
        request = test_set.request
        with request.explaining():
            for path, job in output_files(test_set):
                check(request.spell("output"), path, job)
            for key in REPORTS:
                if report := getattr(request.settings, key):
                    check(request.spell(key), report, None)
