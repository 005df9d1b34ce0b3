"""Writing a user's text into Markdown, so that it stays text."""

import html
import re

_SYNTAX = re.compile(
    r"[\\`*\[\]|~$#@]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # between two letters an underscore does nothing
    r"|:(?! )|(?<=www)\.",  # these would start an emoji or a link
    re.IGNORECASE,
)


def escape_markdown(line: str) -> str:
    """Escape Markdown and HTML. The result must not stand at the start of a line."""
    return html.escape(_SYNTAX.sub(r"\\\g<0>", line), quote=False)
