"""What XLIFF's names and states mean, for both reading a corpus and filling a document.

Each function takes the attributes of an element, which lxml and documents/xml.py both have.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

Attributes = Mapping[str, str]

# In each of these, version 1.2 comes first, and then version 2.
UNITS = ("trans-unit", "unit")
SOURCE_LANGUAGE = ("source-language", "srcLang")
TARGET_LANGUAGE = ("target-language", "trgLang")

# In these states a target is a copy of the source, or a suggestion that nobody has checked.
UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
FINISHED_STATES = ("final", "signed-off", "reviewed")

# Tools name their states freely, but use the same few words.
_STATUS_ATTRIBUTES = {"state", "state-qualifier", "subState", "status", "conf", "origin"}
_UNCONFIRMED = re.compile(
    r"draft|fuzzy|suggestion|machine|\bn?mt\b|pre-?translated|notstarted|partiallyedited"
    r"|assembled|autojoined|autosplit",
    re.IGNORECASE,
)
# Trados says `Translated` when a translator has confirmed. XLIFF's `translated` only means filled.
_CONFIRMED = re.compile(
    "|".join(FINISHED_STATES) + r"|Translated|Approved\w+|\w+Confirmed|Proofread"
)


def string_name(unit: Attributes) -> str:
    """The name of the string in its program. An `id` is often only a running number."""
    return unit.get("resname") or unit.get("name") or ""


def is_gettext_header(unit: Attributes) -> bool:
    return unit.get("restype") == "x-gettext-domain-header"


def is_translatable(outwards: Iterable[Attributes]) -> bool:
    """For a unit and then its ancestors. The nearest `translate` attribute counts."""
    wishes = (each.get("translate") for each in outwards)
    return next((each for each in wishes if each in ("yes", "no")), "yes") == "yes"


def is_closed(element: Attributes) -> bool:
    """Whether its text must stay. Tools lock it with an attribute of their own, like mq:locked."""
    locks = (value for key, value in element.items() if _local(key) == "locked")
    return (
        any(each.lower() in ("true", "yes", "1", "locked") for each in locks)
        or element.get("approved") == "yes"
        or element.get("state") in FINISHED_STATES
        or is_gettext_header(element)
    )


def review_problem(described: Sequence[Attributes]) -> str | None:
    """Why a target is not approved text. The unit or the segment comes first in `described`."""
    is_unconfirmed = is_rejected = False
    for element in described:
        labels = []
        for key, value in element.items():
            if (name := _local(key)) in _STATUS_ATTRIBUTES:
                labels.append(value)
            is_unconfirmed |= name == "confirmed" and value in ("0", "false")  # in Phrase's .mxliff
        is_rejected |= any("reject" in label.lower() for label in labels)
        if not any(map(_CONFIRMED.fullmatch, labels)):
            is_unconfirmed |= any(map(_UNCONFIRMED.search, labels))
    if is_rejected:
        return "rejected"
    return "unconfirmed" if is_unconfirmed and described[0].get("approved") != "yes" else None


def trados_mid(id: str) -> str:
    """Trados describes each segment apart from its text. In a `mid`, it escapes the id's space."""
    return id.replace(" ", "_x0020_")


@lru_cache(maxsize=256)
def _local(attribute: str) -> str:
    """Without its namespace, which is written as `mq:` or as `{MQXliff}`."""
    return re.split("[:}]", attribute)[-1]
