"""A program's strings: their lines, accelerator marks, closing signs and plural branches."""

import re
from functools import partial

from mtrain.copying.placeholders import IN_PROSE, MARK
from mtrain.documents.icu import InvalidMessage, has_branches, translate_branches
from mtrain.documents.job import Job
from mtrain.documents.labels import Label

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


def translate_message(
    source: str, line: int, job: Job, markup: re.Pattern[str] = IN_MESSAGE, context: str = ""
) -> str:
    def by_line(text: str) -> str:
        parts = _LAYOUT.split(text)  # so that breaks and tabs stay in place
        parts[::2] = map(one_line, parts[::2])
        return "".join(parts)

    def one_line(text: str) -> str:
        translate = partial(job.text, line=line, markup=markup, context=context, is_message=True)
        if job.has_approved(text, context):
            return translate(text)
        label = Label.of(text, markup, job.accelerators)
        label = label.as_approved(lambda x: job.has_approved(x, context))
        if (translation := translate(label.plain)) == label.plain:
            return text
        translation = label.restore(translation, job.languages.target)
        # For ICU and Java, an apostrophe before a brace would start a quotation.
        return translation if "'{" in text else translation.replace("'{", "’{")

    if job.collect:
        return job.text(source, line, markup, context)
    job.check_length(source, line)
    first, is_branched = len(job.results), has_branches(source)
    if job.has_approved(source, context):
        text = job.text(
            source, line, _NO_MARKUP if is_branched else markup, context, is_message=True
        )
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
