"""Whether a translation has the placeholders and tags of its source, in an order that works."""

from mtrain.checks.checked_pair import CheckedPair
from mtrain.copying.nesting import changed_placeholders


def changed_markup(pair: CheckedPair) -> list[str]:
    return changed_placeholders(pair.source_placeholders, pair.placeholders)
