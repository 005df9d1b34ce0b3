"""Whether a translation is as long as its source leads us to expect, and whether it has an end."""

from functools import lru_cache
from statistics import NormalDist

import regex

from mtrain.checks.checked_pair import SHOWN, CheckedPair
from mtrain.text.proportions import expects_stop, has_stop, has_stops, weighted_length

# How far the length may be from the expected one, in standard deviations. The clearer the other
# signs of a missing end are, the less the length has to show.
TOO_LONG = 4.0
TOO_SHORT = -3.0
A_SENTENCE_SHORT = -2.5  # if it has a sentence less
SHORT = -1.8  # if neither text has a final stop
A_LITTLE_SHORT = -0.5  # if it ends in a comma, or in a bracket where the source has a stop
NOT_LONG = 1.5  # if it ends in a word where the source has a stop
FALSE_ALARMS = 0.012  # the share of whole translations that may be taken for cut off
SHORT_TEXT = 30  # characters; a label or a short message often loses its stop

# (?r) matches backwards from the end of the text.
_OPEN_END = regex.compile(r"(?r)[\p{L}\p{M}\p{N}\p{Terminal_Punctuation}\-–—(（„]\s*+")
_COMMA_AT_END = regex.compile(r"(?r)[,，、،]\s*+")
_SENTENCE_END = regex.compile(
    r"(?<!(?<!\w)\w{1,2}(?=\.))\p{Sentence_Terminal}++(?<!\.(?=\w))"  # not in "U.S." or "3. Mai"
    r"(?![\p{Pf}\"'] ?[\p{Ll}\p{Lo}])"  # nor where the sentence goes on: "Why?" he asked.
)


def wrong_length(pair: CheckedPair) -> list[str]:
    return [pair.as_written[:SHOWN]] if _verdict(pair) == "length" else []


def missing_end(pair: CheckedPair) -> list[str]:
    return [pair.as_written.rstrip()[-SHOWN:]] if _verdict(pair) == "cut_off" else []


@lru_cache(maxsize=1)  # both checks ask about the same pair
def _verdict(pair: CheckedPair) -> str | None:
    """`cut_off` if the end is missing, `length` if the length is far off, and otherwise None."""
    source, translation = pair.source, pair.translation
    if not translation.strip():
        return "length" if any(map(str.isalnum, source)) else None
    deviation = pair.profile.proportions.deviation(source, translation)
    if not has_stops(pair.target_lang) or not has_stop(source, translation):
        limit = _limit_without_stop(pair)
        if deviation < (limit if weighted_length(source) >= SHORT_TEXT else min(limit - 1, 0)):
            return "cut_off" if has_stops(pair.target_lang) else "length"
    elif deviation < A_SENTENCE_SHORT and 0 < _sentences(translation) < _sentences(source):
        return "cut_off"
    return None if TOO_SHORT < deviation < TOO_LONG else "length"


def _limit_without_stop(pair: CheckedPair) -> float:
    """The deviation under which a translation that has no final stop counts as cut off."""
    source, translation, usual = pair.source, pair.translation, pair.profile.proportions
    if not expects_stop(source, pair.source_lang):
        goes_on = _COMMA_AT_END.match(translation) and not _COMMA_AT_END.match(source)
        return (A_LITTLE_SHORT if goes_on else SHORT) + usual.headlines
    limit = NOT_LONG if _OPEN_END.match(translation) else A_LITTLE_SHORT
    if usual.unstopped <= FALSE_ALARMS:
        return limit
    return min(limit, NormalDist().inv_cdf(FALSE_ALARMS / usual.unstopped))


def _sentences(text: str) -> int:
    return len(_SENTENCE_END.findall(text))
