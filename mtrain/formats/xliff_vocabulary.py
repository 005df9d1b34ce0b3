"""What XLIFF's names and states mean, for both reading a corpus and filling a document.

Each function takes an element of lxml, or the attributes of one of documents/xml.py.
"""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Protocol

from mtrain.formats.rows import is_name
from mtrain.text.tokenizer import compose

# In each of these, version 1.2 comes first, and then version 2.
UNITS = ("trans-unit", "unit")
SOURCE_LANGUAGE = ("source-language", "srcLang")
TARGET_LANGUAGE = ("target-language", "trgLang")

# In these states a target is a copy of the source, or a suggestion that nobody has checked.
UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
FINISHED_STATES = ("final", "signed-off", "reviewed")

ENCLOSING = ("g", "pc", "mrk")  # inline elements with text inside
_STEPS = dict.fromkeys(["bpt", "bx", "sc", "sm"], 1) | dict.fromkeys(["ept", "ex", "ec", "em"], -1)
# Angular writes each HTML tag as an <x/> of its own, with an id such as START_BOLD_TEXT.
_ANGULAR_STEPS = {"START": 1, "CLOSE": -1}

# In version 2, editors may save a correction with the state that mtrain wrote. So the unit has a
# checksum of each suggestion, in this attribute.
NAMESPACE, SUGGESTED = "urn:mtrain:xliff", "suggested"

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
# mtrain writes this qualifier with another state. Editors change the state, and leave the rest.
_SAVED = (["translated", "mt-suggestion"], ["mt-suggestion", "translated"])


class Attributes(Protocol):
    def get(self, key: str, /) -> str | None: ...

    def items(self) -> Iterable[tuple[Any, Any]]: ...


def string_name(unit: Attributes) -> str:
    """The name of the string in its program. An `id` is often only a running number."""
    id = unit.get("id") or ""
    return unit.get("resname") or unit.get("name") or id * is_name(id)


def step_of(tag: str, code: Attributes) -> int:
    """1 for an inline code that starts a pair, -1 for one that ends it, and else 0."""
    return _STEPS.get(tag) or _ANGULAR_STEPS.get((code.get("id") or "").partition("_")[0], 0)


def is_line_break(code: Attributes) -> bool:
    return "lb" in (code.get("ctype"), code.get("type")) or code.get("subType") == "xlf:lb"


def is_protected(code: Attributes) -> bool:
    """Whether the text that it marks must stay."""
    return code.get("translate") == "no" or code.get("mtype") == "protected"


def is_gettext_header(unit: Attributes) -> bool:
    return unit.get("restype") == "x-gettext-domain-header"


def is_translatable(outwards: Iterable[Attributes]) -> bool:
    """For a unit and then its ancestors. The nearest `translate` attribute counts."""
    for each in outwards:
        if (wish := each.get("translate")) in ("yes", "no"):
            return wish == "yes"
    return True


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
            elif name == "confirmed":  # in Phrase's .mxliff
                is_unconfirmed |= value in ("0", "false")
        is_rejected |= any("reject" in label.lower() for label in labels)
        if labels not in _SAVED and not any(map(_CONFIRMED.fullmatch, labels)):
            is_unconfirmed |= any(map(_UNCONFIRMED.search, labels))
    if is_rejected:
        return "rejected"
    return "unconfirmed" if is_unconfirmed and described[0].get("approved") != "yes" else None


def checksum(text: str) -> str:
    """Of a target's text. White space and the form of accents don't count: editors change them."""
    return f"{zlib.crc32(compose(''.join(text.split())).encode()):08x}"


def trados_mid(id: str) -> str:
    """Trados describes each segment apart from its text. In a `mid`, it escapes the id's space."""
    return id.replace(" ", "_x0020_")


@lru_cache(maxsize=256)
def _local(attribute: str) -> str:
    """Without its namespace, which is written as `mq:` or as `{MQXliff}`."""
    return re.split("[:}]", attribute)[-1]
