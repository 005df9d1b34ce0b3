"""The records of metrics.jsonl as a TensorBoard log. This needs the `tensorboard` extra."""

import time
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from mtrain.errors import InputError
from mtrain.reports.metrics_file import Record


def require_tensorboard() -> None:
    if not find_spec("tensorboard"):
        raise InputError(
            'train.tensorboard needs TensorBoard. Install it with `pip install ".[tensorboard]"` '
            "in a clone of mtrain."
        )


class EventFile:
    """One file for the whole run, written anew on resuming, so that no step is in it twice."""

    def __init__(self, path: Path, earlier: Sequence[Record]) -> None:
        self._path = path
        self._began = time.time() - (earlier[-1]["seconds"] if earlier else 0)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"")
        self.add(earlier)

    def add(self, records: Sequence[Record]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with self._path.open("ab") as stream:
            for record in records:
                event = Event(step=record["step"], wall_time=self._began + record["seconds"])
                for key, value in record.items():
                    if key not in ("step", "seconds") and value is not None:
                        split = "valid" if key.startswith("valid_") else "train"
                        tag = f"{split}/{key.removeprefix('valid_')}"
                        event.summary.value.add(tag=tag, simple_value=value)
                RecordWriter(stream).write(event.SerializeToString())
