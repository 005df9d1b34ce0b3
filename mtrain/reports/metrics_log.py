"""A run's logs: metrics.jsonl and TensorBoard's file. Each step is in them only once."""

import json
import math
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mtrain.errors import missing_extra
from mtrain.events import LogEvent
from mtrain.files import write_lines
from mtrain.storage.checkpoints import State

Record = dict[str, Any]


class MetricsLog:
    def __init__(self, path: Path, state: State) -> None:
        """When resuming, drop the records after `state`, because those steps will run again."""
        self._path = path
        self.records: list[Record] = []
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError, KeyError, TypeError):  # a line that a crash cut off
                if (record := json.loads(line))["step"] <= state.window.after_step:
                    if record["step"] > state.validated_step:  # a signal caused this validation
                        record = {k: v for k, v in record.items() if not k.startswith("valid_")}
                    self.records.append(record)
        write_lines(path, map(json.dumps, self.records))

    def add(self, event: LogEvent) -> None:
        record = _record(event)
        if self.records and self.records[-1]["step"] == record["step"]:  # adds a validation
            self.records[-1] = record
            write_lines(self._path, map(json.dumps, self.records))
            return
        self.records.append(record)
        with self._path.open("a", encoding="utf-8") as stream:
            print(json.dumps(record), file=stream, flush=True)
            os.fsync(stream.fileno())  # the line must be on disk before the next checkpoint is


def _record(event: LogEvent) -> Record:
    progress = event.progress
    record = {
        "step": progress.step,
        "epoch": round(progress.epoch, 4),
        "seconds": round(progress.seconds, 2),
        "loss": progress.loss if math.isfinite(progress.loss) else None,  # JSON has no NaN
        "tokens_per_second": round(progress.tokens_per_second, 1),
        "learning_rate": event.learning_rate,
        "skipped_steps": event.skipped_steps,
    }
    if valid := event.validation:
        record |= {"valid_loss": valid.loss, "valid_bleu": valid.bleu, "valid_chrf": valid.chrf}
        record["valid_training_loss"] = valid.training_loss
        if valid.chrf_plus is not None:
            record["valid_chrf++"] = valid.chrf_plus
    return record


class TensorBoardLog:
    """One file for the whole run. When resuming, it is rebuilt from the earlier records."""

    def __init__(self, path: Path, earlier: Sequence[Record]) -> None:
        self._path = path
        self._start_time = time.time() - (earlier[-1]["seconds"] if earlier else 0)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"")
        self.add(earlier)

    def add(self, records: Sequence[Record]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with self._path.open("ab") as stream:
            for record in records:
                event = Event(step=record["step"], wall_time=self._start_time + record["seconds"])
                for key, value in record.items():
                    if key not in ("step", "seconds") and value is not None:
                        split = "valid" if key.startswith("valid_") else "train"
                        tag = f"{split}/{key.removeprefix('valid_')}"
                        event.summary.value.add(tag=tag, simple_value=value)
                RecordWriter(stream).write(event.SerializeToString())


def require_tensorboard() -> None:
    if not find_spec("tensorboard"):
        raise missing_extra("train.tensorboard needs TensorBoard.", "tensorboard")
