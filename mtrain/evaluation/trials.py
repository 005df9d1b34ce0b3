"""Reading a test set and finding its systems, so that no error waits until a model is loaded."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mtrain.errors import InputError
from mtrain.evaluation.cautions import warn_about_reference
from mtrain.evaluation.models import Job, Model
from mtrain.evaluation.suites import Request
from mtrain.files import read_aligned
from mtrain.languages import base_language, english_name
from mtrain.metrics.scores import Scorer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class System:
    path: Path
    translations: list[str] | Job  # a file's lines, or the way to get a model's


@dataclass(frozen=True)
class Trial:
    """Systems and a test set whose files have been read and found to match."""

    request: Request
    language: str
    scorer: Scorer
    sources: list[str] | None
    references: list[list[str]]
    systems: list[System]
    baseline: System | None
    inputs: list[Path]  # every file that it reads

    @property
    def entrants(self) -> list[System]:
        return [*self.systems, self.baseline] if self.baseline else self.systems


def prepare_trials(request: Request, order: Sequence[str] = ()) -> list[Trial]:
    """One trial, unless runs bring test sets of their own that differ.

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

    trials: list[Trial] = []
    for path in settings.ckpt:
        source, reference = models[path].stored_test_set()
        trial = reader.read([("ckpt", path)], source, [reference])
        if trials and _has_same_text(trial, trials[-1]):
            last = trials.pop()
            trial = replace(
                last, systems=last.systems + trial.systems, inputs=last.inputs + trial.inputs
            )
        trials.append(trial)
    if any(trial.references != trials[0].references for trial in trials):
        log.warning("These runs keep different test sets, so their scores can't be compared.")
    return trials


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
    for model in models:
        if base_language(model.target_lang) != base_language(language):
            raise InputError(
                f"{model.path} translates into {model.target_lang}, not {language}. Evaluate one "
                "target language at a time."
            )
    return language


def _in_order(request: Request, order: Sequence[str]) -> list[tuple[str, Path]]:
    waiting = {"ckpt": list(request.settings.ckpt), "hypothesis": list(request.settings.hypothesis)}
    if sorted(order) != [kind for kind, paths in waiting.items() for _ in paths]:
        order = [kind for kind, paths in waiting.items() for _ in paths]  # some are a suite's
    return [(kind, waiting[kind].pop(0)) for kind in order]


def _has_same_text(one: Trial, other: Trial) -> bool:
    return (one.sources, one.references) == (other.sources, other.references)


@dataclass(frozen=True)
class _Reader:
    request: Request
    models: dict[Path, Model]
    language: str
    scorer: Scorer

    def read(
        self, systems: list[tuple[str, Path]], source: Path | None, references: Sequence[Path]
    ) -> Trial:
        entrants = list(systems)
        if baseline := self.request.settings.baseline:
            entrants.append(("ckpt" if self.request.baseline_is_model else "hypothesis", baseline))
        test_set = [source, *references] if source else [*references]
        scored = [*(path for kind, path in entrants if kind == "hypothesis"), *references]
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
        models = [self.models[path] for kind, path in entrants if kind == "ckpt"]
        if len(languages := {base_language(model.source_lang) for model in models}) > 1:
            log.warning(f"{source} goes to models that read {' and '.join(sorted(languages))}.")
        found = [
            System(path, Job(self.models[path], sources, source) if kind == "ckpt" else texts[path])
            for kind, path in entrants
        ]
        return Trial(
            self.request,
            self.language,
            self.scorer,
            sources=texts[source] if source else None,
            references=[texts[path] for path in references],
            systems=found[: len(systems)],
            baseline=found[-1] if baseline else None,
            inputs=[*paths, *(path for model in models for path in model.files)],
        )
