"""What follows the last step: the safety net, run.json's result, the scores and the verdict."""

import gc
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtrain.batches.corpus_cache import PreparedData
from mtrain.config.schema import Config
from mtrain.engines.loading import find_models, load_engine
from mtrain.errors import InputError
from mtrain.evaluation.results import Evaluation
from mtrain.evaluation.scoring import score_test_sets
from mtrain.evaluation.suites import make_requests
from mtrain.evaluation.test_sets import prepare_test_sets
from mtrain.metrics.scores import METRIC_NAMES
from mtrain.reports.run_report import RunReports
from mtrain.reports.terminal import StageDisplay, say
from mtrain.storage.cards import read_card, write_card
from mtrain.storage.histories import SetScores
from mtrain.storage.readmes import README, write_readme
from mtrain.storage.runs import RunFolder, RunRecord
from mtrain.system import release_freed_memory
from mtrain.training.preset import has_learned_all
from mtrain.training.starting import Start

if TYPE_CHECKING:
    from mtrain.training.word_tables import WordTables

log = logging.getLogger(__name__)


def store_base(run: RunFolder, start: Start) -> None:
    """Replace the run's model, whose vocabulary was changed, by the better one that it began as."""
    from mtrain.storage.models import model_files, write_model  # late: they need torch
    from mtrain.training.adapting import as_configured

    gc.collect()
    release_freed_memory()  # of training; the whole vocabulary would come on top of it
    try:
        base = as_configured(start.first_base().load(), start.config)
    except InputError as error:
        log.warning(f"{run.model} is worse than the starting model, which is gone. {error}")
    else:
        card = base.card.with_history(read_card(run.model).history)
        write_model(model_files(base._replace(card=card)), run.model)


def finish(
    run: RunFolder,
    record: RunRecord,
    result: dict[str, Any],
    reports: RunReports,
    data: PreparedData,
    tables: "WordTables",
    seconds: float,
) -> None:
    """`seconds` is the time that this command has taken so far."""
    ending = (
        f"Stopped by train.{result['stopped_by']} after {result['steps']:,} steps and "
        f"{result['epochs']:.1f} epochs. The best model is from step {result['best_step']:,}."
    )
    reports.conclude(ending)
    if scores := reports.before_and_after(result["best_step"]):
        result["validation"] = scores
    seconds = max(seconds, result["seconds"])  # the run may have been resumed
    result["safety_net"] = _calibrate(
        record.config, data, tables, result["epochs"], seconds, reports
    )
    _score_validation_set(run, record.config)
    record.result = result
    run.write_record(record)  # the run is finished, even if scoring the test set fails
    is_done = has_learned_all(record, result["stopped_by"])
    _describe_model(run)  # now too, and not only with the test scores, as those may never come
    reports.judge(record, read_card(run.model), is_done)
    _score_held_out(run, record, reports.conclude)
    if (readme := _describe_model(run)) != run.model / README:
        elsewhere = f" The model's card is {readme}." if readme else ""
        log.warning(f"{run.model / README} is yours, so mtrain has not updated it.{elsewhere}")
    reports.judge(record, read_card(run.model), is_done)
    reports.sum_up()


def _calibrate(
    config: Config,
    data: PreparedData,
    tables: "WordTables",
    epochs: float,
    seconds: float,
    reports: RunReports,
) -> dict[str, Any]:
    """Fit to the best model what stands around it, and return what the safety net has found."""
    from mtrain.training.estimating import add_estimates  # late: they need torch
    from mtrain.training.safety_net import try_rules

    folder = RunFolder(config.output_dir).model
    spec = find_models([folder], engine="torch", device=config.device, threads=config.threads)
    engine = load_engine(spec)
    found = try_rules(config, data, tables, engine, epochs, seconds, reports.conclude)
    add_estimates(config, data, tables, engine, reports.conclude)  # it needs the final steps
    return found


def say_finished(run: RunFolder, record: RunRecord) -> None:
    can_go_on = bool(run.checkpoints.folders())
    say(
        f"The run in {run.path} is already finished. {'Raise a limit to go on. ' * can_go_on}Add "
        "--overwrite to train it afresh."
    )
    run.tidy()
    if can_go_on and _unscored(run, record):
        with run.locked():  # it was stopped while it scored them
            _score_held_out(run, record, say)
    history = read_card(run.model).history
    if can_go_on and history and history != run.completed_history(history):
        with run.locked():
            _describe_model(run)


def _score_validation_set(run: RunFolder, config: Config) -> None:
    """Unless the card has the scores already, and the safety net has not changed the output."""
    card, main = read_card(run.model), config.data.languages
    assert card.history
    if card.skipped_steps or not card.history.find("valid", main):
        source, reference = run.held_files(config.data, "valid")[main]
        scores, _ = _score(run, config, source=source, reference=reference)
        history = card.history.with_scores([SetScores.of("valid", main, scores)])
        write_card(run.model, card.with_history(history))


def _describe_model(run: RunFolder) -> Path | None:
    """Store the run's result with its model, and return the README."""
    card = read_card(run.model)
    card = card.with_history(run.completed_history(card.history))
    readme = write_readme(run.model, card)
    write_card(run.model, card)  # last, so that `say_finished` sees if this was cut short
    return readme


def _unscored(run: RunFolder, record: RunRecord) -> list[str]:
    """The keys that a result still lacks. Training has validated only the main direction."""
    data = record.config.data
    wanted = {"test": data.test, "directions": len(run.held_files(data, "valid")) > 1}
    return [key for key in wanted if wanted[key] and key not in (record.result or {})]


def _score_held_out(run: RunFolder, record: RunRecord, tell: Callable[[str], None]) -> None:
    config, result, unscored = record.config, record.result, _unscored(run, record)
    assert result is not None
    if "test" in unscored:
        result["test"], text = _score(run, config)
        run.write_record(record)
        tell(f"Test set {text}")
    if "directions" in unscored:
        found = {}
        for languages, (source, reference) in run.held_files(config.data, "valid").items():
            if languages != config.data.languages:
                options = {"source_lang": languages.source, "target_lang": languages.target}
                found[str(languages)], text = _score(
                    run, config, source=source, reference=reference, **options
                )
                tell(f"Validation set from {languages} {text}")
        result["directions"] = found
        run.write_record(record)


def _score(run: RunFolder, config: Config, **test_set: Any) -> tuple[dict[str, Any], str]:
    """The best model's scores, as in the JSON of `mtrain evaluate` and as text."""
    options = {"ckpt": run.path, "device": config.device, "threads": config.threads, **test_set}
    (request,) = make_requests(None, options)
    with StageDisplay() as display:
        (comparison,) = score_test_sets(prepare_test_sets(request, ()), display.show)
    evaluation = Evaluation.of(comparison.results)
    (result,) = evaluation.results
    text = ", ".join(f"{METRIC_NAMES[k]} {v.score:.2f}" for k, v in result.scores.items())
    return evaluation.to_dict()["results"][0]["scores"], f"of {result.segments:,} sentences: {text}"
