"""`train` and `evaluate` as functions: they wire the work to its reports."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtrain.config.loading import load_config, with_options
from mtrain.config.schema import Config, Hardware
from mtrain.data.prepare import PreparedData, prepare_data
from mtrain.evaluation.results import Evaluation
from mtrain.evaluation.systems import Request, run_evaluation
from mtrain.events import Event
from mtrain.metrics.scores import METRIC_NAMES, Scorer
from mtrain.reports.metrics_file import append_metrics
from mtrain.reports.summaries import describe_run
from mtrain.reports.terminal import TrainingDisplay, say
from mtrain.storage.run_folder import RunFolder

PathLike = str | os.PathLike[str]


def train(
    config: PathLike, *, overrides: Mapping[str, Any] | None = None, overwrite: bool = False
) -> Path:
    """Train as `mtrain train` does, and return the model folder. Progress goes to standard error.

    `overrides` maps dotted keys to values, such as {"train.max_minutes": 2}.
    """
    settings = load_config(Path(config), overrides)
    run = RunFolder(settings.output_dir)
    if not overwrite and run.is_finished(settings):
        say(f"The run in {run.path} is already finished. Add --overwrite to train it afresh.")
        return run.model
    data, summary = _prepare(settings, run)
    say(summary)

    from mtrain.training.run import run_training  # late, so that errors don't wait for torch

    with TrainingDisplay() as display:

        def tell(event: Event) -> None:
            append_metrics(run.metrics, event)
            display.show(event)

        outcome = run_training(settings, data, run, tell)
    say(
        f"Stopped by train.{outcome.stopped_by} after {outcome.steps:,} steps and "
        f"{outcome.epochs:.1f} epochs. The best model is from step {outcome.best_step:,}."
    )
    result = asdict(outcome)
    run.write_record(settings, result)  # finished, whatever becomes of the test
    if "test" in data.held:
        (test,) = evaluate(ckpt=run.path, device=settings.device, threads=settings.threads).results
        result["test"] = asdict(test)["scores"]
        scores = ", ".join(f"{METRIC_NAMES[k]} {v.score:.2f}" for k, v in test.scores.items())
        say(f"Test set of {test.segments:,} sentences: {scores}")
        run.write_record(settings, result)
    return run.model


def dry_run(config: Path, overrides: Mapping[str, Any]) -> str:
    """Check a config and its data, and say what would be trained. Writes nothing."""
    settings = load_config(config, overrides)
    run = RunFolder(settings.output_dir)
    _, summary = _prepare(settings, run)
    if run.read_record():
        summary += "\nThat folder already holds a run, which only --overwrite replaces."
    return summary


def _prepare(settings: Config, run: RunFolder) -> tuple[PreparedData, str]:
    run.check_writable(settings)
    Scorer(settings.data.target_lang)  # a missing tokeniser must not wait for the first validation
    data = prepare_data(settings)

    from mtrain.training.run import describe_model

    return data, describe_run(settings, data, describe_model(settings, data.tokenizer.size))


def evaluate(
    *,
    ckpt: PathLike | Sequence[PathLike] = (),
    hypothesis: PathLike | Sequence[PathLike] = (),
    source: PathLike | None = None,
    reference: PathLike | Sequence[PathLike] = (),
    target_lang: str | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    min_bleu: float | None = None,
    min_chrf: float | None = None,
    beam: int | None = None,
    batch_size: int | None = None,
    length_penalty: float | None = None,
    max_length: int | None = None,
    device: str | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Score as `mtrain evaluate` does. A failed gate makes `passed` false and raises nothing."""
    request = Request(
        ckpts=_paths(ckpt),
        hypotheses=_paths(hypothesis),
        source=None if source is None else Path(source),
        references=_paths(reference),
        target_lang=target_lang,
        tokenize=tokenize,
        lowercase=lowercase,
        floors={"bleu": min_bleu, "chrf": min_chrf},
        hardware=with_options(Hardware(), device=device, threads=threads),
        decoding={
            "beam": beam,
            "batch_size": batch_size,
            "length_penalty": length_penalty,
            "max_length": max_length,
        },
    )
    return run_evaluation(request)


def _paths(given: PathLike | Sequence[PathLike] | None) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given or ()))
