"""Scoring models and files of translations, after all that can be checked has been."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mtrain.config.corpora import DEMO_NOTICE
from mtrain.config.loading import with_options
from mtrain.config.schema import DecodeConfig, Hardware
from mtrain.errors import InputError
from mtrain.evaluation.results import Evaluation, Result
from mtrain.files import read_aligned
from mtrain.languages import base_language, english_name
from mtrain.metrics.scores import METRIC_NAMES, Scorer
from mtrain.storage.model_card import find_model, read_card
from mtrain.storage.run_folder import RunFolder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    ckpts: Sequence[Path]
    hypotheses: Sequence[Path]
    source: Path | None
    references: Sequence[Path]
    target_lang: str | None
    tokenize: str | None
    lowercase: bool
    floors: Mapping[str, float | None]  # by metric
    hardware: Hardware
    decoding: Mapping[str, float | None]  # options that replace a model's own


@dataclass(frozen=True)
class _System:
    """A system whose files have been read and found to match."""

    path: Path
    lines: list[str]  # a model's sources, or a file's translations
    references: list[list[str]]
    scorer: Scorer
    decode: DecodeConfig | None  # None for a file


def run_evaluation(request: Request) -> Evaluation:
    _check(request)
    systems = _gather(request)
    if any(system.references != systems[0].references for system in systems):
        log.warning("These runs keep different test sets, so their scores can't be compared.")
    results = [_score(system, request.hardware) for system in systems]
    failures = [
        f"{result.system}: {METRIC_NAMES[metric]} {score:.2f} is {floor - score:.3g} under "
        f"--min-{metric} {floor:g}."
        for result in results
        for metric, floor in request.floors.items()
        if floor is not None and (score := result.scores[metric].score) < floor
    ]
    return Evaluation(results, failures)


def _check(request: Request) -> None:
    for metric, floor in request.floors.items():
        if floor is not None and not 0 <= floor <= 100:
            raise InputError(f"--min-{metric}: give a score from 0 to 100, not {floor}.")
    if not request.ckpts and not request.hypotheses:
        raise InputError("Give a model with --ckpt, or a file of translations with --hypothesis.")
    if request.hypotheses and not request.references:
        raise InputError("--hypothesis needs --reference, the file to compare it with.")
    if request.ckpts and bool(request.source) != bool(request.references):
        raise InputError(
            "Give --source and --reference together, or neither to use the run's test set."
        )
    if request.hypotheses and not (request.ckpts or request.target_lang or request.tokenize):
        raise InputError("--hypothesis needs --target-lang, which chooses BLEU's tokeniser.")
    decoding = {**request.decoding, **request.hardware.model_dump(exclude_defaults=True)}
    if not request.ckpts and (given := [k for k, v in decoding.items() if v is not None]):
        raise InputError(f"--{given[0].replace('_', '-')} needs --ckpt: a file is not decoded.")


def _gather(request: Request) -> list[_System]:
    cards = {path: read_card(find_model(path)) for path in request.ckpts}
    language = request.target_lang or next((card.target_lang for card in cards.values()), "")
    for path, card in cards.items():
        if base_language(card.target_lang) != base_language(language):
            raise InputError(
                f"{path} translates into {card.target_lang}, not {language}. Evaluate one target "
                "language at a time."
            )
    if not request.tokenize and not english_name(language):
        log.warning(f"{language} is no known language code, so BLEU splits words as in English.")
    scorer = Scorer(language, request.tokenize, request.lowercase)

    sources = [request.source] if request.source else []
    if request.references:  # read once, since any of them may be a pipe
        paths = [*sources, *request.hypotheses, *request.references]
        texts = dict(zip(paths, _read_test_set(paths), strict=True))
        references = [texts[path] for path in request.references]

    systems = []
    for path in request.ckpts:
        if request.source:
            lines = texts[request.source]
        else:
            lines, *references = _read_test_set(_stored_test_set(path))
        decode = with_options(cards[path].decode, **request.decoding)
        systems.append(_System(path, lines, references, scorer, decode))
    systems += [_System(path, texts[path], references, scorer, None) for path in request.hypotheses]
    return systems


def _stored_test_set(ckpt: Path) -> list[Path]:
    run = RunFolder.around(find_model(ckpt))
    record = run.read_record()
    if not record or not record.config.data.test:
        raise InputError(
            f"{ckpt} has no test set, which a run keeps when its config sets data.test. Give "
            "--source and --reference."
        )
    if record.config.data.is_scored_on_demo:
        log.warning(DEMO_NOTICE)
    return run.split_files("test", record.config.data.languages)


def _read_test_set(paths: Sequence[Path]) -> list[list[str]]:
    """Aligned files, of which the last is a reference."""
    texts = read_aligned(paths)
    if not any(map(str.strip, texts[-1])):
        raise InputError(f"{paths[-1]} is empty. Give a test set with at least one line of text.")
    return texts


def _score(system: _System, hardware: Hardware) -> Result:
    translations = system.lines
    if system.decode:
        from mtrain.translation.pipeline import Pipeline, warn_about  # files alone need no torch

        found = Pipeline.load(system.path, hardware).translate(system.lines, system.decode)
        warn_about(found)
        translations = [each.text for each in found]
    scores = system.scorer.score(translations, system.references)
    return Result(str(system.path), "test", len(translations), scores)
