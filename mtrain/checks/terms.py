"""Whether a translation has the glossary's terms, as often as its source asks for them."""

from collections import Counter

from mtrain.checks.checked_pair import CheckedPair
from mtrain.text.glossary import count_term


def missing_terms(pair: CheckedPair) -> list[str]:
    if not pair.terms:
        return []
    needed = Counter(map(tuple, pair.terms)).items()
    return [forms[0] for forms, times in needed if count_term(forms, pair.as_written) < times]
