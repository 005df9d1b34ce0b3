"""`mtrain train` as a function."""

import errno
import gc
import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtrain.api.evaluate import evaluate
from mtrain.batches.corpus_cache import PreparedData, remove_stale_entries
from mtrain.batches.prepare import prepare_data
from mtrain.config.parsing import load_config
from mtrain.config.schema import Config
from mtrain.errors import TO_RESUME, InputError, RunError
from mtrain.events import Event
from mtrain.files import PathLike
from mtrain.filesystem import temporary_folder
from mtrain.metrics.scores import METRIC_NAMES, Scorer
from mtrain.reports.advice import Ending
from mtrain.reports.metrics_log import require_tensorboard
from mtrain.reports.terminal import StageDisplay, say
from mtrain.reports.training import RunReports, describe_base, describe_data, describe_run
from mtrain.storage.cards import Damaged
from mtrain.storage.runs import FORMAT_VERSION, RunFolder, RunRecord
from mtrain.system import release_freed_memory, share_one_heap
from mtrain.training.distributed import ProcessGroup
from mtrain.training.preset import has_learned_all
from mtrain.training.resume import Start, find_start, hash_inputs, is_finished
from mtrain.training.signals import stopping_on_signals
from mtrain.training.teachers import find_teachers

log = logging.getLogger(__name__)

DRY_RUN_SENTENCES = 100  # of each text that another model translates
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def train(
    config: PathLike, *, overrides: Mapping[str, Any] | None = None, overwrite: bool = False
) -> Path:
    """Train or resume as `mtrain train` does, and return the model folder.

    `overrides` maps dotted keys to values, such as {"train.max_minutes": 2}. Progress goes to
    standard error.
    """
    settings = load_config(Path(config), overrides)
    run = RunFolder(settings.output_dir)
    share_one_heap()
    try:
        with stopping_on_signals(), ExitStack() as held:
            _train(settings, run, overwrite, held)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise RunError(
            f"Cannot write to {run.path}: {error.strerror}. Earlier checkpoints are whole. Make "
            f"room on the disk. {TO_RESUME}"
        ) from None
    return run.model


def dry_run(config: Path, overrides: Mapping[str, Any]) -> str:
    """Check a config and its data, and say what would be trained. Writes no run."""
    settings = load_config(config, overrides)
    run = RunFolder(settings.output_dir)
    run.check_writable(settings)
    start = _find_start(settings, run, overwrite=True)
    try:
        _require_extras(start.config)
    except InputError as error:  # the data can be checked without it
        log.warning(f"training will not start yet. {error}")
    with temporary_folder() as scratch:
        data = _prepare(start, settings.data.cache_dir or scratch, is_dry=True)
        from mtrain.training.run import plan_training  # late, so that errors don't wait for torch

        _, model = plan_training(start, data, ProcessGroup())
        summary = describe_data(start.config, data)
        summary += f"\n\n{describe_run(start.config, data, model, start.reasons)}"
    if "synthetic" in data.counts:
        summary += f"\nA dry run translates only {DRY_RUN_SENTENCES} sentences of each text."
    if run.read_record():
        summary += "\nThat folder already holds a run, which is resumed if it fits this config."
        summary += " Only --overwrite replaces it."
    return summary


def _train(settings: Config, run: RunFolder, overwrite: bool, held: ExitStack) -> None:
    """Every rank runs this. Rank 0's lock and displays last as long as `held`."""
    group = ProcessGroup.from_environment()

    def claim(launches: list[str]) -> bool | None:
        """Whether to start afresh, or None if there is nothing to do."""
        # When torchrun restarts the command, its --overwrite has already been obeyed.
        earlier = run.read_record()
        afresh = overwrite and not (earlier and set(launches) & set(earlier.launches))
        if earlier and not afresh and is_finished(settings, run, earlier):
            if not (damage := _damage_to_model(run)):
                _say_finished(run, earlier)
                return None
            if not run.checkpoints.folders():
                raise InputError(
                    f"{damage.finding} No checkpoint is left to restore it from. Copy it from a "
                    "backup, or add --overwrite to train it afresh."
                )
            log.warning(f"{damage.finding} Restoring it from a checkpoint.")
        run.check_writable(settings)
        held.enter_context(run.locked())
        return afresh

    def prepare(afresh: bool) -> tuple[Start, PreparedData]:
        start = _find_start(settings, run, afresh)
        _require_extras(start.config)
        data = _prepare(start, settings.data.cache_dir or run.cache)
        start.check_pairs(data.digests)
        return start, data

    with group.connected():
        launches = group.launches()
        if (afresh := group.on_rank_zero(lambda: claim(launches))) is None:
            return
        start, data = group.rank_zero_first(lambda: prepare(afresh))
        _check_agreement(start, data, group)

        from mtrain.training.run import plan_training, run_training  # late, as in `dry_run`

        runtime, model = plan_training(start, data, group)
        summary = describe_run(start.config, data, model, start.reasons)
        group.on_rank_zero(lambda: say(summary))
        record = RunRecord(
            format_version=FORMAT_VERSION,
            config=start.config,
            pairs=data.digests,
            launches=launches,
            normalized=data.tokenizer.normalizes,
            data_version=start.data_version,
            chosen=start.chosen,
            base=start.origin.model_dump(exclude={"directions"}) if start.origin else None,
        )
        reports = RunReports(run, start.config, data, summary)

        def open_folder() -> None:
            _open_folder(run, record, start, data)
            reports.open(start.state)
            held.callback(reports.close)

        def on_event(event: Event) -> None:
            if group.is_rank_zero:
                reports.on_event(event)

        with runtime.isolated():
            outcome = run_training(start, data, runtime, open_folder, on_event)
    if group.is_rank_zero:
        if outcome.kept_base:
            _store_base(run, start)
        _finish(run, record, asdict(outcome), reports)


def _find_start(settings: Config, run: RunFolder, overwrite: bool) -> Start:
    with StageDisplay() as display:
        return find_start(settings, run, overwrite, display.show)


def _require_extras(config: Config) -> None:
    """Report a missing extra now, not at the first validation."""
    for languages in RunFolder(config.output_dir).held_files(config.data, "valid"):
        Scorer(languages.target)
    if config.train.tensorboard:
        require_tensorboard()


def _prepare(start: Start, cache: Path, is_dry: bool = False) -> PreparedData:
    tokenizer = start.tokenizer()
    if start.origin and tokenizer:
        from mtrain.training.hardware import check_training_memory  # late, as in `dry_run`

        check_training_memory(start.config, tokenizer.size)
    with StageDisplay() as display:
        fit = bool(start.origin and not start.resumed)
        teachers = find_teachers(start.config)
        limit = DRY_RUN_SENTENCES if is_dry else None
        return prepare_data(start.config, cache, display.show, tokenizer, fit, teachers, limit)


def _check_agreement(start: Start, data: PreparedData, group: ProcessGroup) -> None:
    config = start.config
    own = {
        "checkpoints": start.state,
        "corpus": (data.digests, data.tokenizer.sha256),
        "config": (config.seed, config.model, config.train),
    }
    for rank, theirs in enumerate(everyone := group.all_gather(own)):
        if differing := [key for key in own if theirs[key] != everyone[0][key]]:
            raise InputError(
                f"Processes 0 and {rank} differ in their {' and '.join(differing)}. All machines "
                f"need the same command and files, and {config.output_dir} on a shared file system."
            )


def _open_folder(run: RunFolder, record: RunRecord, start: Start, data: PreparedData) -> None:
    """Only now, with the input checked and one batch tried, is an earlier run replaced."""
    if start.resumed:
        say(f"Resuming from step {start.state.step:,}.")
        run.checkpoints.remove_from(start.state.step + 1)
    else:
        if start.base:
            say(describe_base(start.config, start.base.card.origin, start.base.tokenizer(), data))
        run.clear()
    record.files = hash_inputs(start.config)
    counts = {split: asdict(each) for split, each in data.counts.items()}
    run.describe(record, counts, data.held, data.dropped)
    if not start.config.data.cache_dir:
        remove_stale_entries(run.cache, keep=data)


def _store_base(run: RunFolder, start: Start) -> None:
    """Replace the run's model, whose vocabulary was changed, by the better one that it began as."""
    from mtrain.storage.models import model_files, write_model  # late, as in `dry_run`
    from mtrain.training.adapting import as_configured

    gc.collect()
    release_freed_memory()  # of training; the whole vocabulary would come on top of it
    try:
        base = as_configured(start.first_base().load(), start.config)
    except InputError as error:
        log.warning(f"{run.model} is worse than the starting model, which is gone. {error}")
    else:
        write_model(model_files(base), run.model)


def _finish(run: RunFolder, record: RunRecord, result: dict[str, Any], reports: RunReports) -> None:
    ending = (
        f"Stopped by train.{result['stopped_by']} after {result['steps']:,} steps and "
        f"{result['epochs']:.1f} epochs. The best model is from step {result['best_step']:,}."
    )
    reports.conclude(ending)
    if scores := reports.before_and_after(result["best_step"]):
        result["validation"] = scores
    record.result = result
    run.write_record(record)  # the run is finished, even if scoring the test set fails
    _score_held_out(run, record, reports.conclude)
    is_done = has_learned_all(record, result["stopped_by"])
    if result["best_step"]:  # or else `before_and_after` has advised
        reports.advise(
            Ending(result["stopped_by"], result["epochs"], result["training_loss"], is_done)
        )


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


def _damage_to_model(run: RunFolder) -> Damaged | None:
    from mtrain.storage.models import load_model  # late, as in `dry_run`

    try:
        load_model(run.model)
    except Damaged as damage:
        return damage
    return None


def _say_finished(run: RunFolder, record: RunRecord) -> None:
    can_go_on = bool(run.checkpoints.folders())
    say(
        f"The run in {run.path} is already finished. {'Raise a limit to go on. ' * can_go_on}Add "
        "--overwrite to train it afresh."
    )
    if can_go_on and _unscored(run, record):
        with run.locked():  # it was stopped while it scored them
            _score_held_out(run, record, say)


def _score(run: RunFolder, config: Config, **test_set: Any) -> tuple[dict[str, Any], str]:
    """The best model's scores, as in the JSON of `mtrain evaluate` and as text."""
    evaluation = evaluate(ckpt=run.path, device=config.device, threads=config.threads, **test_set)
    (result,) = evaluation.results
    text = ", ".join(f"{METRIC_NAMES[k]} {v.score:.2f}" for k, v in result.scores.items())
    return evaluation.to_dict()["results"][0]["scores"], f"of {result.segments:,} sentences: {text}"
