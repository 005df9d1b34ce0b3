"""A program's strings: their lines, accelerator marks, closing signs and plural branches."""

import re
from functools import partial

from mtrain.copying.placeholders import IN_OTHER_FORMAT, IN_PERCENT_FORMAT, IN_PROSE, MARK
from mtrain.documents.icu import InvalidMessage, has_branches, translate_branches
from mtrain.documents.inline import spell, translate_inline
from mtrain.documents.job import Job
from mtrain.documents.labels import Label
from mtrain.documents.message_codes import OF_FRAMEWORKS, OF_GETTEXT, pieces_of

_LINK = r"@(?:\.\w+)?:(?:\{[^{}]*\}|\([\w.-]+\)|(?a:[\w.-]*\w))"  # Vue's @:key and @.lower:key
_IN_FRAMEWORKS = (
    r"%[A-Za-z_]\w\w+%(?![%\w])",  # Symfony's %count%
    r"(?<![^\s(\"']):[a-z]\w+",  # Laravel's :name
    r"^[\[\]]\d+, ?(?:\d+|Inf|\*)[\[\]]",  # the range of a plural form in both, as in [2,*]
    r"\$t\([^()]*\)",  # i18next's $t(key)
    r"\$[A-Za-z_]\w*\$?|\$\d\b",  # a browser extension's $NAME$ and $1
    _LINK,
)
IN_MESSAGE = re.compile("|".join([*_IN_FRAMEWORKS, IN_PROSE.pattern]))

_NO_MARKUP = re.compile(MARK)
_CODE_BLOCK = r"(?<![^\n])```[^`\n]*+\n[^`]*+```"
_LAYOUT = re.compile(rf"({_CODE_BLOCK}|^\s+|(?<!\s)\s+$|(?<! ) *[\t\n\r\f\v]\s*)")
_DOUBLED = re.compile(r"\w''\w|''\{(?!\{)")  # as ICU writes an apostrophe
_BEFORE_SYNTAX = re.compile(r"'(?=(\{+[^{}]*|<[^<>]*))")
_TWINS = {"|": "¦", "@": "＠", "*": "∗", "`": "’"}  # they look alike, but mean nothing to a program


def translate_message(
    source: str,
    line: int,
    job: Job,
    markup: re.Pattern[str] = IN_MESSAGE,
    context: str = "",
    *,
    syntax: str = "",
    is_arb: bool = False,
) -> str:
    """The model can't add the signs of `syntax`, nor those of the source's code."""
    translate = partial(job.text, line=line, markup=markup, context=context, is_message=True)
    is_printf = markup in (IN_PROSE, IN_PERCENT_FORMAT, IN_OTHER_FORMAT)
    has_doubled = not is_printf and "''" in source and bool(_DOUBLED.search(source))

    def is_approved(text: str) -> bool:
        return job.has_approved(text, context)

    def by_line(text: str) -> str:
        parts = _LAYOUT.split(text)  # so that breaks and tabs stay in place
        parts[::2] = map(one_line, parts[::2])
        return "".join(parts)

    def one_line(text: str) -> str:
        if is_approved(text):
            return translate(text)
        pieces = list(pieces_of(text, line, OF_GETTEXT if is_printf else OF_FRAMEWORKS, markup))
        signs = "".join([syntax, *(x.raw[:1] for x in pieces if x.raw)])
        if len(pieces) == 1:
            return one_label(text, signs)
        return spell(translate_inline(pieces, lambda part, _: one_label(part, signs)), str)

    def one_label(text: str, signs: str) -> str:
        if is_approved(text):
            return translate(text)
        label = Label.of(text.replace("''", "'") if has_doubled else text, markup, job.accelerators)
        label = label.as_approved(is_approved)
        if (translation := translate(label.plain)) == label.plain:
            return text
        translation = label.restore(translation, job.languages.target)
        translation = _without_added(signs, translation, text, markup)
        translation = _with_ends_of_links(translation, text)
        return translation.replace("'", "''") if has_doubled else _unquoted(translation, text)

    if job.collect:
        return job.text(source, line, markup, context)
    job.check_length(source, line)
    first, is_branched = len(job.results), has_branches(source)
    if is_approved(source):
        text = translate(source, markup=_NO_MARKUP if is_branched else markup)
    elif is_branched:
        try:
            text = translate_branches(source, job.languages.target, by_line, is_arb)
        except InvalidMessage as error:
            raise job.malformed(line, f"not a valid ICU message: {error}") from None
        job.count(line, max(0, len(text) - len(source)))  # new forms, even those without letters
    else:
        text = by_line(source)
    if job.hold_back_together(first):  # or the message would be in two languages
        text = source
    job.join_results(first, source.strip(), text.strip())
    return text


def _without_added(signs: str, translation: str, source: str, markup: re.Pattern[str]) -> str:
    """Outside the placeholders, signs that have become more are replaced by their twins."""
    added = {x for x in _TWINS.keys() & signs if translation.count(x) > source.count(x)}
    if not added:
        return translation
    pattern = f"{markup.pattern}|[{''.join(_TWINS)}]"
    return re.sub(pattern, lambda x: _TWINS[x[0]] if x[0] in added else x[0], translation)


def _unquoted(translation: str, source: str) -> str:
    """For ICU and Java, an apostrophe before a brace or a tag would start a quotation."""
    own = set(_BEFORE_SYNTAX.findall(source))
    return _BEFORE_SYNTAX.sub(lambda found: "'" if found[1] in own else "’", translation)


def _with_ends_of_links(translation: str, source: str) -> str:
    """For Vue, the key of a link goes on to the next space."""
    if "@" not in source or not (links := re.findall(rf"(?:{_LINK})(?<=\w)(?!\S)", source)):
        return translation
    longest_first = "|".join(map(re.escape, sorted(links, key=len, reverse=True)))
    return re.sub(rf"(?>{longest_first})(?=\S)(?![.-]\w)", r"\g<0> ", translation)
