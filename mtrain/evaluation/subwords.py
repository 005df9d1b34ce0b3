"""Finding lines that are still cut into subwords. Each subword would count as a word."""

import re
from collections.abc import Sequence

NOTABLE_SHARE = 0.05  # of the lines; every real test set has a few unusual ones

_NO_MARK = re.compile(
    r"(?<!@)@@++ -\S++(?: [-+]\S++){1,9} @@++"  # a diff's hunk header
    r"|(?<![\w@])@@\w[^@]*+(?<!\s)@@"  # a @@placeholder@@
    r"|@@[\w-]++\.\w"  # a mistyped e-mail address
    r"|(?<!▁)▁*+[▂-█][▁-█]*+"  # a bar chart
)
# The marks of BPE, SentencePiece and OpenNMT, where they stand as those programs put them.
_SURE_MARK = re.compile(r"\b\w++@@(?!\S)|[^\s@]@@ (?=\w)|▁\w++|￭")
# Those of WordPiece and others are also found in plain text. One Ġ is only a Maltese letter.
_WEAK_MARK = re.compile(r"</w>|\w ##\w|(?: Ġ[^\sĠ]++){3}")
_ANY_MARK = re.compile("@@|▁|￭")


def cut_lines(
    lines: Sequence[str], sources: Sequence[str] = (), references: Sequence[Sequence[str]] = ()
) -> list[int]:
    """The numbers of the lines with marks. What a line quotes from its source is no mark.

    In a translation, any `@@`, `▁` or `￭` is one, unless its source or a reference has that too.
    """
    weak = {n for n, line in enumerate(lines, 1) if _WEAK_MARK.search(line)}
    found = weak if len(weak) > NOTABLE_SHARE * sum(bool(x.strip()) for x in lines) else set()
    for index, line in enumerate(lines):
        if not _ANY_MARK.search(line):
            continue
        plain, source = _NO_MARK.sub(" ", line), sources[index] if sources else ""
        is_cut = not set(_SURE_MARK.findall(plain)) <= set(_SURE_MARK.findall(source))
        if references and not is_cut:
            given = " ".join([source, *(each[index] for each in references)])
            is_cut = any(mark not in given for mark in set(_ANY_MARK.findall(plain)))
        if is_cut:
            found.add(index + 1)
    return sorted(found)
