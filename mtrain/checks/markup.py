"""Whether a translation has the placeholders and tags of its source, in an order that works."""

from collections import Counter

from mtrain.checks.checked_pair import CheckedPair
from mtrain.copying.placeholders import is_bound_to_order


def changed_placeholders(pair: CheckedPair) -> list[str]:
    ours, theirs = pair.source_placeholders, pair.placeholders
    if ours == theirs:
        return []
    if changed := Counter(ours) - Counter(theirs) or Counter(theirs) - Counter(ours):
        return list(changed)
    pairs = zip(filter(is_bound_to_order, ours), filter(is_bound_to_order, theirs), strict=True)
    return [our for our, their in pairs if our != their][:1]
