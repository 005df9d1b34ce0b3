"""What will be trained, in a few lines for people."""

from mtrain.config.corpora import DEMO_NOTICE
from mtrain.config.schema import Config
from mtrain.data.prepare import PreparedData


def describe_run(config: Config, data: PreparedData, model: str) -> str:
    rows = {
        f"{direction} {language}": text[:200]
        for direction, language, text in zip(
            ("from", "to"), config.data.languages, data.example, strict=True
        )
    }
    for split, counts in data.counts.items():
        rows[split] = f"{counts.kept:,} pairs"
        if counts.dropped:
            reasons = [f"{n:,} {reason.replace('_', ' ')}" for reason, n in counts.dropped.items()]
            rows[split] += f" of {counts.read:,} ({', '.join(reasons)})"
    train = config.train
    limits = {"step": train.max_steps, "epoch": train.max_epochs, "minute": train.max_minutes}
    ends = [f"{n:,.10g} {unit}{'s' * (n != 1)}" for unit, n in limits.items() if n]
    ends += [f"{train.patience} validations without a better score"] if train.patience else []
    rows["model"] = model
    rows["training"] = f"{train.optimizer}, {train.batch_tokens:,} target tokens an update"
    rows["ends after"] = " or ".join(ends) or "Ctrl-C"
    if config.data.is_scored_on_demo:
        rows["note"] = DEMO_NOTICE
    rows["run folder"] = str(config.output_dir)
    return "\n".join(f"{label:<11} {text}" for label, text in rows.items())
