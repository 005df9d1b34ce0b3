"""Users' text with the characters spelt out that a report could not show, or would obey."""

import re

_UNSHOWN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029"  # control characters and line breaks
    r"\u202a-\u202e\u2066-\u2069"  # these reorder the text that follows
    r"\ud800-\udfff\ufffe\uffff]"  # illegal in XML; a file name that is not UTF-8 has surrogates
)


def visible(text: str) -> str:
    """Text as one line that is safe in a terminal and legal in XML: an escape becomes `\\x1b`."""
    return _UNSHOWN.sub(lambda found: ascii(found[0])[1:-1], text)
