"""The commands that a user may want after a run, ready to copy into a shell."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mtrain.reports.verdict import Kind
from mtrain.storage.runs import RunFolder, RunRecord

LONGER: dict[Kind, int] = {"too_short": 10, "improving": 3}  # times the limit
LIMITS = ("max_steps", "max_epochs", "max_minutes")
EXAMPLE_CHARACTERS = 40  # about


class Step(NamedTuple):
    purpose: str
    command: str


def next_steps(
    run: RunFolder, record: RunRecord, kind: Kind, sources: Sequence[str]
) -> Iterator[Step]:
    """The most useful one first. `sources` are those of the validation set."""
    config, folder = record.config, _argument(run.path)
    train = ["mtrain", "train", _argument(run.config)]
    if kind in LONGER:
        yield Step("Train for longer", quoted(*train, *_higher_limits(record, LONGER[kind])))
    if kind in ("bad_data", "bad_validation", "not_helped"):
        yield Step("See how the data is read", quoted(*train, "--dry-run"))
    if kind == "bad_data":
        return
    yield Step("Translate", quoted("mtrain", "translate", "--ckpt", folder, _example(sources)))
    source, reference = map(_argument, run.held_files(config.data, "valid")[config.data.languages])
    held = [] if config.data.test else ["--source", source, "--reference", reference]
    page = _argument(run.path / "evaluation.html")
    yield Step(
        f"Read its translations of the {'test' if config.data.test else 'validation'} set",
        quoted("mtrain", "evaluate", "--ckpt", folder, *held, "--html", page),
    )
    can_export = not (config.model.encoder_attention or config.model.decoder_attention)
    if can_export and kind in ("improving", "done"):
        output = _argument(run.path / "export")
        yield Step(
            'Make a small and fast copy to share (this needs the extra "export")',
            quoted("mtrain", "export", "--ckpt", folder, "--output", output, "--int8"),
        )


def quoted(*arguments: str) -> str:
    return subprocess.list2cmdline(arguments) if os.name == "nt" else shlex.join(arguments)


def _higher_limits(record: RunRecord, factor: int) -> Iterator[str]:
    """Each limit that the user has given would stop the longer run, and not only the first one."""
    assert record.result
    for key in LIMITS:
        limit, name = getattr(record.config.train, key), f"train.{key}"
        if limit and (key == record.result["stopped_by"] or name not in record.chosen):
            yield from ("--set", f"{name}={factor * limit:.10g}")


def _argument(path: Path) -> str:
    """So that it is not taken for an option."""
    return f"./{path}" if str(path).startswith("-") else str(path)


def _example(sources: Sequence[str]) -> str:
    plain = (each for each in sources if each[:1].isalnum() and each.isprintable())
    return min(plain, key=lambda each: abs(len(each) - EXAMPLE_CHARACTERS), default="Your text.")
