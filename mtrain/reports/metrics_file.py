"""metrics.jsonl: one object for each log step."""

import json
import math
from pathlib import Path

from mtrain.events import Event, Logged


def append_metrics(path: Path, event: Event) -> None:
    if not isinstance(event, Logged):
        return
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
    with path.open("a", encoding="utf-8") as stream:
        stream.write(json.dumps(record) + "\n")
