"""A run from its config to its scores: claim the folder, prepare the data, train and finish.

What needs torch is imported late, so that a mistake in the input is reported at once.
"""

import errno
import logging
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from mtrain.batches.corpus_cache import FORMAT_VERSION, PreparedData, remove_stale_entries
from mtrain.batches.prepare import prepare_data
from mtrain.config.schema import Config
from mtrain.corpus.folders import data_files
from mtrain.errors import TO_RESUME, InputError, RunError
from mtrain.events import Event
from mtrain.filesystem import temporary_folder
from mtrain.metrics.scores import Scorer
from mtrain.reports.metrics_log import require_tensorboard
from mtrain.reports.run_report import RunReports
from mtrain.reports.run_summary import describe_base, describe_data, describe_run
from mtrain.reports.terminal import StageDisplay, say
from mtrain.storage.cards import Damaged
from mtrain.storage.runs import RunFolder, RunRecord
from mtrain.system import share_one_heap
from mtrain.training import ending, resuming
from mtrain.training.distributed import ProcessGroup
from mtrain.training.signals import stopping_on_signals
from mtrain.training.starting import Start, start_afresh
from mtrain.training.teachers import find_teachers

log = logging.getLogger(__name__)

DRY_RUN_SENTENCES = 100  # of each text that another model translates
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def train(settings: Config, overwrite: bool) -> Path:
    """Train or resume, and return the model folder."""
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


def dry_run(settings: Config) -> str:
    """Check a config and its data, and say what would be trained. Writes no run."""
    run = RunFolder(settings.output_dir)
    run.check_writable(settings, data_files(settings.data))
    start = _find_start(settings, run, overwrite=True)
    try:
        _require_extras(start.config)
    except InputError as error:  # the data can be checked without it
        log.warning(f"training will not start yet. {error}")
    with temporary_folder() as scratch:
        data = _prepare(start, settings.data.cache_dir or scratch, is_dry=True)
        from mtrain.training.model_card import make_card, make_changes, sample_directions
        from mtrain.training.run import plan_training

        _, model = plan_training(start, data, ProcessGroup())
        samples = sample_directions(data, start.config.seed)
        changes = make_changes(start, make_card(start, data, samples), data, samples)
        summary = describe_data(start.config, data, changes)
        summary += f"\n\n{describe_run(start.config, data, model, start.reasons)}"
        if start.base:
            base = describe_base(start.config, start.origin, start.base.tokenizer(), data)
            summary += f"\n{base}"
    if "synthetic" in data.counts:
        summary += f"\nA dry run translates only {DRY_RUN_SENTENCES} sentences of each text."
    if run.read_record():
        summary += "\nThat folder already holds a run, which is resumed if it fits this config."
        summary += " Only --overwrite replaces it."
    return summary


def _train(settings: Config, run: RunFolder, overwrite: bool, held: ExitStack) -> None:
    """Every rank runs this. Rank 0's lock and displays last as long as `held`."""
    group, began = ProcessGroup.from_environment(), time.monotonic()
    with group.connected():
        launches = group.launches()
        afresh = overwrite and not group.on_rank_zero(lambda: _is_restart(run, launches))
        if not afresh and group.on_rank_zero(lambda: _report_if_finished(settings, run)):
            return
        group.on_rank_zero(lambda: _claim(settings, run, held))
        start, data = group.rank_zero_first(lambda: _start_and_prepare(settings, run, afresh))
        _check_agreement(start, data, group)

        from mtrain.training.run import plan_training, run_training
        from mtrain.training.word_tables import WordTables

        runtime, model = plan_training(start, data, group)
        summary = describe_run(start.config, data, model, start.reasons)
        group.on_rank_zero(lambda: say(summary))
        record = RunRecord(
            config=start.config,
            pairs=data.digests,
            launches=launches,
            pairs_changed_at=start.pairs_changed_at,
            chosen=start.chosen,
            base=start.origin.model_dump() if start.origin else None,
        )
        reports = RunReports(run, start.config, data, summary)

        def open_folder() -> None:
            _open_folder(run, record, start, data)
            reports.open(start.state)
            held.callback(reports.close)

        def on_event(event: Event) -> None:
            if group.is_rank_zero:
                reports.on_event(event)

        tables = WordTables(start.config, data)
        with runtime.isolated():
            outcome = run_training(start, data, tables, runtime, open_folder, on_event)
    if group.is_rank_zero:
        if outcome.kept_base:
            ending.store_base(run, start)
        ending.finish(run, record, asdict(outcome), reports, data, tables, time.monotonic() - began)


def _is_restart(run: RunFolder, launches: list[str]) -> bool:
    """When torchrun restarts the command, its --overwrite has already been obeyed."""
    earlier = run.read_record()
    return earlier is not None and not set(launches).isdisjoint(earlier.launches)


def _report_if_finished(settings: Config, run: RunFolder) -> bool:
    """Return whether there is nothing to train. A damaged model is restored by resuming."""
    earlier = run.read_record()
    if not earlier or not resuming.is_finished(settings, run, earlier):
        return False
    if not (damage := _damage_to_model(run)):
        ending.say_finished(run, earlier)
        return True
    if not run.checkpoints.folders():
        raise InputError(
            f"{damage.problem} No checkpoint is left to restore it from. Copy it from a backup, or "
            "add --overwrite to train it afresh."
        )
    log.warning(f"{damage.problem} Restoring it from a checkpoint.")
    return False


def _claim(settings: Config, run: RunFolder, held: ExitStack) -> None:
    run.check_writable(settings, data_files(settings.data))
    held.enter_context(run.locked())


def _start_and_prepare(
    settings: Config, run: RunFolder, afresh: bool
) -> tuple[Start, PreparedData]:
    start, cache = _find_start(settings, run, afresh), settings.data.cache_dir or run.cache
    _require_extras(start.config)
    data = _prepare(start, cache)
    if start.resumed and data.digests != start.resumed.pairs:
        start = resuming.go_on_with_other_pairs(start, data.digests)
        data = _prepare(start, cache)
    return start, data


def _find_start(settings: Config, run: RunFolder, overwrite: bool) -> Start:
    record = None if overwrite else run.read_record()
    if record and (record.result or run.has_model or run.checkpoints.folders()):
        return resuming.resume(settings, run, record)
    with StageDisplay() as display:
        return start_afresh(settings, display.show)


def _require_extras(config: Config) -> None:
    """Report a missing extra now, not at the first validation."""
    for languages in RunFolder(config.output_dir).held_files(config.data, "valid"):
        Scorer(languages.target)
    if config.train.tensorboard:
        require_tensorboard()


def _prepare(start: Start, cache: Path, is_dry: bool = False) -> PreparedData:
    tokenizer = start.tokenizer()
    if start.origin and tokenizer:
        from mtrain.training.hardware import check_training_memory

        check_training_memory(start.config, tokenizer.size)
    config, fit = start.config, bool(start.base and not start.resumed)
    if start.pairs_changed_at is not None:
        config = resuming.with_stored_sets(config)
    teachers, limit = find_teachers(config), DRY_RUN_SENTENCES if is_dry else None
    with StageDisplay() as display:
        return prepare_data(config, cache, display.show, tokenizer, fit, teachers, limit)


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
            say(describe_base(start.config, start.origin, start.base.tokenizer(), data))
        run.clear()
    record.files, record.reader_version = resuming.hash_inputs(start.config), FORMAT_VERSION
    counts = {split: asdict(each) for split, each in data.counts.items()}
    run.describe(record, counts, data.held, data.dropped)
    if not start.config.data.cache_dir:
        remove_stale_entries(run.cache, keep=data)


def _damage_to_model(run: RunFolder) -> Damaged | None:
    from mtrain.storage.models import load_model

    try:
        load_model(run.model)
    except Damaged as damage:
        return damage
    return None
