"""Qt Linguist's .ts files: each message without a translation gets one that is `unfinished`."""

import re
from collections.abc import Iterator
from functools import partial

from mtrain.copying.placeholders import IN_PROSE
from mtrain.documents.accelerators import Accelerators
from mtrain.documents.inline import Code, CodeKind, InlineText, Piece, spell, translate_inline
from mtrain.documents.job import Job
from mtrain.documents.messages import translate_message
from mtrain.documents.singulars import Rewording, reworded, to_singular
from mtrain.documents.xml import Element, verbatim
from mtrain.documents.xml_file import XmlFile
from mtrain.formats.qt import PROBLEMS, head_of, key_of
from mtrain.languages import Fit, base_language, fit

# With the patterns of a file dialog's filter: Pictures (*.png *.jpg);;All files (*)
IN_QT = re.compile(rf"\(\*[\w*. ]*\)(?:;;)?|{IN_PROSE.pattern}")

# The languages for which Qt has not two plural forms. Its rules are older than CLDR's.
_LANGUAGES_BY_FORMS = {
    1: "bi bo dz fa fj gn hu id ja jv ko ms my na om su th tr tt vi yo za zh",
    3: "be bs cs dv ga gv hr ik iu lt lv mi mk pl ro ru sa se sk sm sr uk",
    4: "gd mt sl",
    5: "cy",
    6: "ar",
}
_START_WITH_ZERO = ("ar", "cy")  # in any other language, the first form is the singular
_IN_SOURCE = "source"  # the `type` of a template's own wording, until it is translated


def rewrite(content: bytes, job: Job) -> bytes:
    file, context = XmlFile(content, job), ""
    job.accelerators = Accelerators("&")
    for element in file.edit(["name", "message"]):
        if not file.ancestors:
            filler = _Filler(element, file, job)
        elif element.tag == "name":
            context = element.text
        elif element.tag == "message" and len(file.ancestors) <= 2:
            source = element.first("source") or Element.new("source")  # an id can do without
            comment = "".join(each.text for each in element.elements("comment"))
            filler.mark_wording(element)
            old, key = str(element), key_of(element.get("id"), context, comment)
            filler.fill(element, source, key)
            name = element.get("id") or f"{key}|{source.text}"
            element.write_as(job.slot(old, str(element), key=name, source=source.text))
    job.remark = f"Messages filled: {job.filled:,}"
    return file.content()


def _is_obsolete(translation: Element) -> bool:
    return PROBLEMS.get(translation.get("type")) == "obsolete"


class _Filler:
    def __init__(self, root: Element, file: XmlFile, job: Job) -> None:
        """A file in the source language is a template. Its translations are the texts to use."""
        if root.tag != "TS":
            raise job.malformed(root.line, f"not Qt's messages, as it starts with <{root.name}>")
        (source, target), language = job.languages, root.get("language")
        self._file, self._job = file, job
        is_in_target = fit(language, target) < min(Fit.NONE, fit(language, source))
        self._is_in_source = not is_in_target and fit(language, source) < Fit.NONE
        for attribute, allowed in [("sourcelanguage", [source]), ("language", [source, target])]:
            if (tag := root.get(attribute)) and all(fit(tag, x) is Fit.NONE for x in allowed):
                raise job.malformed(
                    root.line,
                    f'it has {attribute}="{tag}", and the model translates from {job.languages}. '
                    "Use another model, or correct that attribute",
                )
        if not is_in_target:
            root.set("language", target.replace("-", "_"))

    def mark_wording(self, message: Element) -> None:
        """An update moves a message into a file in the target language before it is filled."""
        old = message.first("translation")
        if self._is_in_source and old and old.text.strip() and not _is_obsolete(old):
            if self._job.reads_output:
                raise self._job.malformed(old.line, "it has translations in the source language")
            old.set("type", _IN_SOURCE)

    def fill(self, message: Element, source: Element, key: str) -> None:
        job, old = self._job, message.first("translation") or Element.new("translation")
        forms = old.elements("numerusform")
        written = [x.first("lengthvariant") or x for x in forms or [old] if x.text.strip()]
        is_open = old.get("type") == _IN_SOURCE if written else source.text.strip()
        if _is_obsolete(old) or not is_open:
            return
        sources, first = written or [source], len(job.results)
        if is_plural := message.get("numerus") == "yes":
            indent = message.indent_of(message.elements()[0])
            texts = self._forms(sources, len(forms), key)
            gap = indent and f"{indent}    "
            content = "".join(f"{gap}<numerusform>{each}</numerusform>" for each in texts) + indent
        else:
            content = self._translated(sources[0], key)
        if job.hold_back_together(first):
            content = ""
        if not (content or written):
            return
        new, results = Element.new("translation", content), job.results[first:]
        # A memory may not know which of the language's plural forms it holds.
        if is_plural or not (content and all(each.is_approved for each in results)):
            new.set("type", "unfinished")
        if old in message.children:
            old.write_as(str(new))
        else:
            message.insert_beside(message.elements()[-1], new)
        job.filled += bool(content)

    def _forms(self, sources: list[Element], count: int, key: str) -> Iterator[str]:
        """A singular without %n can't be a source, since Russian has that form for 21 too."""
        language = base_language(self._job.languages.target)
        usual = (n for n, each in _LANGUAGES_BY_FORMS.items() if language in each.split())
        count, singular = next(usual, max(2, count)), int(language in _START_WITH_ZERO)
        one, other = sources[0], sources[-1]
        for number in range(count):
            if count == 1 or number != singular:
                yield self._translated(other, f"{key}[{number}]")
            elif re.search("%L?n", one.text):
                yield self._translated(one, f"{key}[{number}]")
            else:
                reword = to_singular(one.text, other.text, IN_QT)
                yield self._translated(other, f"{key}[{number}]", reword)

    def _translated(self, source: Element, key: str, reword: Rewording = str) -> str:
        pieces: list[Piece] = [
            Code(CodeKind.VALUE, str(each)) if isinstance(each, Element) else each  # a <byte/>
            for each in source.children
        ]
        if pieces and isinstance(start := pieces[0], InlineText) and (head := head_of(start.text)):
            rest = InlineText(start.text.removeprefix(head), None, start.line)
            pieces[:1] = [verbatim(self._file.escape(head)), rest]
        translate = partial(translate_message, job=self._job, markup=IN_QT, context=key)
        return spell(translate_inline(reworded(pieces, reword), translate), self._file.escape)
