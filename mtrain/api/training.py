"""`mtrain train` as a function."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mtrain.api.evaluating import evaluate
from mtrain.config.loading import load_config
from mtrain.config.schema import Config
from mtrain.data.prepare import PreparedData, prepare_data
from mtrain.events import Event
from mtrain.files import PathLike
from mtrain.metrics.scores import METRIC_NAMES, Scorer
from mtrain.reports.metrics_file import append_metrics
from mtrain.reports.stages import StageDisplay
from mtrain.reports.summaries import describe_run
from mtrain.reports.terminal import TrainingDisplay, say
from mtrain.storage.run_folder import RunFolder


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
    with TemporaryDirectory() as scratch, StageDisplay() as display:
        data = prepare_data(settings, settings.data.cache_dir or Path(scratch), display.show)

    from mtrain.training.run import describe_model

    return data, describe_run(settings, data, describe_model(settings, data.tokenizer.size))
