"""Numbers in the place of placeholders that play a part in a sentence, as in "{name} is here".

Models copy numbers in any language, but not always. So a text is translated both with them and
without, and the numbers are only used if each came through and the model is about as sure.
"""

import re
from collections import Counter
from collections.abc import Mapping

from mtrain.text.placeholders import Slot, is_bound_to_order
from mtrain.translation.results import Worded

NUMBERS = ("12", "15", "16", "18", "24", "25", "27", "28")  # smaller ones come out as words
MARGIN = 0.1  # in log p a token; a number is a little odd even where something belongs

_DIGITS = re.compile(r"\d+")


def choose_numbers(text: str, slots: list[Slot]) -> dict[str, Slot]:
    """For each slot that holds more than tags, a number that the text doesn't have."""
    valued = [slot for slot in slots if slot.has_value]
    free = [number for number in NUMBERS if number not in text]
    return dict(zip(free, valued, strict=False)) if len(valued) <= len(free) else {}


def restored(
    found: list[Worded], numbers: Mapping[str, Slot], source: str, pattern: re.Pattern[str]
) -> list[Worded]:
    """With placeholders for their numbers, the translations that then have just the source's.

    If the best one doesn't, there are none: asking for alternatives must not change the first.
    """
    whole, wanted = [], pattern.findall(source)
    for each in found:
        copied = sorted(digits for digits in _DIGITS.findall(each.text) if digits in numbers)
        text = _DIGITS.sub(lambda x: numbers[x[0]].text if x[0] in numbers else x[0], each.text)
        if copied == sorted(numbers) and _agree(pattern.findall(text), wanted):
            whole.append(each._replace(text=text))
        elif not whole:
            break
    return whole


def _agree(found: list[str], wanted: list[str]) -> bool:
    bound = [list(filter(is_bound_to_order, each)) for each in (found, wanted)]
    return Counter(found) == Counter(wanted) and bound[0] == bound[1]


def better(without: list[Worded], numbered: list[Worded], length_penalty: float) -> list[Worded]:
    """The alternatives of the way that suits a text. The other way's make up the count."""

    def sureness(worded: Worded) -> float:
        return worded.score * worded.length ** (length_penalty - 1)

    if not numbered or sureness(numbered[0]) < sureness(without[0]) - MARGIN:
        return without
    texts = {each.text for each in numbered}
    spare = [each for each in without if each.text not in texts and each.score <= numbered[0].score]
    return sorted(numbered + spare, key=lambda each: -each.score)[: len(without)]
