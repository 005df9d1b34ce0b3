"""A program's strings: their lines, accelerator marks, closing signs and plural branches."""

import re
from collections.abc import Callable
from functools import partial

from mtrain.copying.placeholders import IN_PROSE, MARK
from mtrain.documents.accelerators import with_accelerator, without_invented
from mtrain.documents.icu import InvalidMessage, has_branches, translate_branches
from mtrain.documents.job import Job
from mtrain.languages import base_language

MAX_LABEL = 80  # characters; a longer text has no accelerator

_IN_FRAMEWORKS = (
    r"%[A-Za-z_]\w\w+%(?![%\w])",  # Symfony's %count%
    r"(?<![^\s(\"']):[a-z]\w+",  # Laravel's :name
    r"^[\[\]]\d+, ?(?:\d+|Inf|\*)[\[\]]",  # the range of a plural form in both, as in [2,*]
    r"\$t\([^()]*\)",  # i18next's $t(key)
    r"\$[A-Za-z_]\w*\$?|\$\d\b",  # a browser extension's $NAME$ and $1
    r"@:[\w.]*\w",  # Vue's @:key
)
IN_MESSAGE = re.compile("|".join([*_IN_FRAMEWORKS, IN_PROSE.pattern]))

_NO_MARKUP = re.compile(MARK)
# A bar divides the plural forms of Symfony, Laravel and Vue, but not in {{ name | upper }}.
_BAR = r"(?: \| |(?<=[.!?])\||(?<=[a-z])\|(?=[A-Z%:{\[\]]))(?![^{}]{0,200}\})"
_LAYOUT = re.compile(rf"(^\s+|(?<!\s)\s+$|(?<! ) *[\t\n\r\f\v]\s*|{_BAR})")
_CLOSING = re.compile(r"(?<=[^\s.:…])\s?(\.\.\.|…|:)$")


def translate_message(
    source: str, line: int, job: Job, markup: re.Pattern[str] = IN_MESSAGE, context: str = ""
) -> str:
    def by_line(text: str) -> str:
        parts = _LAYOUT.split(text)  # so that breaks and tabs stay in place
        parts[::2] = map(one_line, parts[::2])
        return "".join(parts)

    def one_line(text: str) -> str:
        translate = partial(job.text, line=line, markup=markup, context=context)
        if job.has_approved(text, context):
            return translate(text)
        translation = _translate_label(text, markup, job, translate)
        # For ICU and Java, an apostrophe before a brace would start a quotation.
        return translation if "'{" in text else translation.replace("'{", "’{")

    if job.collect:
        return job.text(source, line, markup, context)
    job.check_length(source, line)
    first, is_branched = len(job.results), has_branches(source)
    if job.has_approved(source, context):
        text = job.text(source, line, _NO_MARKUP if is_branched else markup, context)
    elif is_branched:
        try:
            text = translate_branches(source, job.languages.target, by_line)
        except InvalidMessage as error:
            raise job.malformed(line, f"not a valid ICU message: {error}") from None
        job.count(line, max(0, len(text) - len(source)))  # new forms, even those without letters
    else:
        text = by_line(source)
    if job.hold_back_together(first):  # or the message would be in two languages
        text = source
    job.join_results(first, source.strip(), text.strip())
    return text


def _translate_label(
    source: str, markup: re.Pattern[str], job: Job, translate: Callable[[str], str]
) -> str:
    """The model gets "Open" for "&Open...", and the two signs are put back afterwards."""
    closing = _CLOSING.search(source)
    label = plain = source[: closing.start()] if closing else source
    marks = job.accelerators.places(label, markup) if len(label) <= MAX_LABEL else []
    has_accelerator = len(marks) == 1 and not label.endswith(".")
    if has_accelerator:
        plain = label[: marks[0]] + label[marks[0] + 1 :]
    if (text := translate(plain)) == plain:
        return source
    if has_accelerator or not marks:
        text = without_invented(text, markup, plain)
    if has_accelerator:
        if (mark := label[marks[0]]) not in plain:  # a label shows && as &
            text = re.sub(f"{mark}+", mark * 2, text)
        text = with_accelerator(text, mark, plain[marks[0]], markup)
    if not closing:
        return text
    return text.rstrip(" \xa0.:…。：") + _closing_in(job.languages.target, closing)


def _closing_in(language: str, closing: re.Match[str]) -> str:
    if closing[1] != ":":
        return closing[0]
    return {"zh": "：", "ja": "：", "fr": "\xa0:"}.get(base_language(language), ":")
