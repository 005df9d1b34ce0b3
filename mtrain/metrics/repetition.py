"""Finding loops and stutter."""

from mtrain.metrics.faults import _repeats


def added_repetition(source: str, translation: str) -> list[str]:
    return [translation[:30]] if _repeats(translation) and not _repeats(source) else []
