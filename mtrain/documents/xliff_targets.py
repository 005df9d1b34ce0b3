"""XLIFF 1.2 and 2: each source without a translation gets a target that is marked for review."""

import re
from collections.abc import Iterator
from functools import partial

from lxml import etree

from mtrain.copying.placeholders import has_unnamed
from mtrain.documents.accelerators import Accelerators
from mtrain.documents.inline import Code, CodeKind, InlineText, Piece, spell, translate_inline
from mtrain.documents.job import Job
from mtrain.documents.messages import translate_message
from mtrain.documents.review import notes_on
from mtrain.documents.xml import Element
from mtrain.documents.xml_file import XmlFile
from mtrain.formats import xliff_vocabulary as vocabulary
from mtrain.languages import Fit, fit

_KINDS = {1: CodeKind.OPEN, -1: CodeKind.CLOSE}
_WANTED = re.compile(r"""\stranslate\s*=\s*["']yes""")
_ID = re.compile(r"""\A(<[^<>]*?\sid\s*=\s*)("[^"]*"|'[^']*')""")
_WRAPPED = re.compile(r"(?<=\S)[ \t]*\n[ \t]+(?=\S)")  # by a tool that indents XML


def rewrite(content: bytes, job: Job) -> bytes:
    file, is_version_2 = XmlFile(content, job), False
    job.accelerators = Accelerators.of(content)
    for element in file.edit(vocabulary.UNITS):
        if not file.ancestors:
            if element.tag != "xliff":
                raise job.malformed(element.line, f"not XLIFF, as it starts with <{element.name}>")
            is_version_2 = "srcLang" in element.attributes or element.get("version").startswith("2")
            if is_version_2:
                _set_languages(element, is_version_2, job)
        elif (tag := element.tag) == "file" and len(file.ancestors) == 1 and not is_version_2:
            _set_languages(element, is_version_2, job)
        elif tag in vocabulary.UNITS:
            old, (key, source) = str(element), _identity(element)
            if _is_open(element, file.ancestors[1:]):
                _fill_unit(element, is_version_2, file, job)
            element.write_as(job.slot(old, str(element), key=key, source=source))
    job.remark = f"Targets filled: {job.filled:,}"
    return file.content()


def with_id(kept: str, new: str, _target: str) -> str:
    """A unit that an update keeps may have got another number."""
    found = _ID.match(new)
    return _ID.sub(lambda old: old[1] + found[2], kept) if found else kept


def _identity(unit: Element) -> tuple[str, str]:
    """Its key and its source. An id that is a number may change with each new unit above it."""
    parts = [unit, *unit.elements("segment", "ignorable")]
    source = " ".join("".join(x.content for each in parts for x in each.elements("source")).split())
    name = "" if unit.get("id").isdigit() else unit.get("id")
    return name or vocabulary.string_name(unit.attributes) or source or unit.get("id"), source


def _fill_unit(unit: Element, is_version_2: bool, file: XmlFile, job: Job) -> None:
    outwards = (each.attributes for each in [unit, *reversed(file.ancestors[1:])])
    is_translatable = vocabulary.is_translatable(outwards)
    if is_version_2 and (is_translatable or _WANTED.search(unit.content)):
        _Filler(unit, file, job).fill_version_2(is_translatable)
    elif is_translatable:
        _Filler(unit, file, job).fill_version_1()


def _set_languages(element: Element, is_version_2: bool, job: Job) -> None:
    source_key = vocabulary.SOURCE_LANGUAGE[is_version_2]
    target_key = vocabulary.TARGET_LANGUAGE[is_version_2]
    source, target = element.get(source_key), element.get(target_key)
    is_template = not target or target == source
    for key, wanted in [(source_key, job.languages.source), (target_key, job.languages.target)]:
        declared = "" if key == target_key and is_template else element.get(key)
        if declared and fit(declared, wanted) is Fit.NONE:
            raise job.malformed(
                element.line,
                f'it has {key}="{declared}", and the model translates from {job.languages}. Use '
                "another model, or correct that attribute",
            )
    if is_template:
        element.set(target_key, job.languages.target)


def _is_open(unit: Element, ancestors: list[Element]) -> bool:
    """Whether a unit may get a target."""
    tags = [each.tag for each in ancestors]
    return tags[:1] == ["file"] and {"body", "group"}.issuperset(tags[1:]) and not _is_closed(unit)


def _is_closed(element: Element) -> bool:
    return vocabulary.is_closed(element.attributes)


class _Filler:
    def __init__(self, unit: Element, file: XmlFile, job: Job) -> None:
        self._unit, self._file, self._job = unit, file, job
        self._first, job.unit_id = len(job.results), unit.get("id")
        self._kept = set[int]()  # see `_kept_texts`
        # Trados locks single segments, in a list beside the target.
        listed = (x for each in unit.elements("seg-defs") for x in each.elements("seg"))
        self._locked = {
            vocabulary.trados_mid(each.get("id")) for each in listed if _is_closed(each)
        }

    def fill_version_1(self) -> None:
        unit = self._unit
        if not (source := unit.first("seg-source") or unit.first("source")):
            raise self._job.malformed(unit.line, "this <trans-unit> has no <source>")
        old = unit.first("target")
        target = self._fill_segments(source, old) if old and _segments(old) else None
        if self._job.hold_back_together(self._first):
            return
        if target := target or self._fill(unit, source, old.get("state") if old else ""):
            is_approved = self._is_approved(self._first)
            target.set("state", "translated" if is_approved else "needs-review-translation")
            target.set("state-qualifier", "exact-match" if is_approved else "mt-suggestion")
            if notes := self._notes("from"):
                unit.insert_beside(target, *notes)

    def fill_version_2(self, is_translatable: bool) -> None:
        unit, wishes = self._unit, {"": is_translatable}
        for part in unit.elements("segment", "ignorable"):
            self._kept.update(*(_kept_texts(each, wishes) for each in part.elements("source")))
        for segment in (each for each in unit.elements("segment") if not _is_closed(each)):
            if not (source := segment.first("source")):
                raise self._job.malformed(segment.line, "this <segment> has no <source>")
            first = len(self._job.results)
            if target := self._fill(segment, source, segment.get("state")):
                origin = "exact-match" if self._is_approved(first) else "mt-suggestion"
                segment.set("state", "translated")
                segment.set("subState", f"mtrain:{origin}")
                if origin == "mt-suggestion":
                    _add_checksum(unit, target)
        if new := self._notes("category"):
            if not (notes := unit.first("notes")):
                notes = Element.new(f"{unit.prefix}notes")
                following = unit.elements("originalData", "segment", "ignorable")[0]
                unit.insert_beside(following, notes, after=False)
            notes.children += new

    def _fill_segments(self, source: Element, target: Element) -> Element | None:
        """The target, if it had empty segments. Its other segments stay."""
        sources = _segments(source)
        empty = {
            number: segment
            for number, segment in _segments(target).items()
            if number in sources and number not in self._locked and not segment.content.strip()
        }
        if not empty or _is_closed(target):
            return None
        contents = [self._translated(sources[number], source) for number in empty]
        if self._job.hold_back_together(self._first):
            return None
        for segment, content in zip(empty.values(), contents, strict=True):
            segment.fill(content)
        self._job.filled += 1
        return target

    def _fill(self, parent: Element, source: Element, state: str) -> Element | None:
        """The target, if it was missing, empty, or a copy of the source that waits for work."""
        target = parent.first("target")
        has_content = target and (target.text.strip() or target.elements())
        if target and (
            _is_closed(target) or (has_content and state not in vocabulary.UNTRANSLATED_STATES)
        ):
            return None
        if not source.content.strip() or (
            target and target.text.strip() not in ("", source.text.strip())
        ):
            return None
        first = len(self._job.results)
        content = self._translated(source, source)
        if self._job.hold_back_together(first):
            return None
        if not target:
            parent.insert_beside(source, target := Element.new(f"{source.prefix}target"))
            if source.get("xml:space"):
                target.set("xml:space", source.get("xml:space"))
        elif target.get("xml:lang"):
            target.set("xml:lang", self._job.languages.target)
        target.fill(content)
        self._job.filled += 1
        return target

    def _translated(self, part: Element, source: Element) -> str:
        """The new content for a source, or for one of its segments."""
        keeps_space = "preserve" in (source.get("xml:space"), self._unit.get("xml:space"))
        context = vocabulary.string_name(self._unit.attributes)
        translate = partial(translate_message, job=self._job, context=context)
        pieces = translate_inline(self._pieces(part, keeps_space), translate)
        return spell(pieces, self._file.escape)

    def _pieces(self, element: Element, keeps_space: bool) -> Iterator[Piece]:
        for child in element.children:
            if isinstance(child, InlineText) and id(child) in self._kept:
                yield Code(CodeKind.VALUE, child.raw or "", shown=child.text)
            elif isinstance(child, InlineText):
                yield child if keeps_space else child._replace(text=_WRAPPED.sub(" ", child.text))
            elif isinstance(child, Code):
                yield child
            elif vocabulary.is_protected(child.attributes) and child.tag != "sm":
                yield Code(CodeKind.VALUE, str(child))
            elif child.get("mtype") == "seg" and child.get("mid") in self._locked:
                yield Code(CodeKind.BREAK, str(child))
            elif child.tag in vocabulary.ENCLOSING:
                is_segment = child.get("mtype") == "seg"
                yield Code(CodeKind.BREAK if is_segment else CodeKind.OPEN, child.opening)
                yield from self._pieces(child, keeps_space)
                yield Code(CodeKind.BREAK if is_segment else CodeKind.CLOSE, child.closing)
            else:
                yield _as_code(child)

    def _is_approved(self, first: int) -> bool:
        results = self._job.results[first:]
        return bool(results) and all(each.is_approved for each in results)

    def _notes(self, attribute: str) -> list[Element]:
        notes = []
        for text in notes_on(self._job.results[self._first :]):
            notes.append(Element.new(f"{self._unit.prefix}note", self._file.escape(text)))
            notes[-1].set(attribute, "mtrain")
        return notes


def _add_checksum(unit: Element, target: Element) -> None:
    parser = etree.XMLParser(recover=True, remove_comments=True, remove_pis=True)  # for prefixes
    text = "".join(map(str, etree.fromstring(f"<t>{target.content}</t>", parser).itertext()))
    name = f"mtrain:{vocabulary.SUGGESTED}"
    unit.set("xmlns:mtrain", vocabulary.NAMESPACE)
    unit.set(name, f"{unit.get(name)} {vocabulary.checksum(text)}".strip())


def _kept_texts(element: Element, wishes: dict[str, bool]) -> Iterator[int]:
    """The `id()` of each text that XLIFF 2's annotations keep. One may span several segments.

    `wishes` has the `translate` of each annotation that is open, with the innermost last.
    """
    for child in element.children:
        if isinstance(child, InlineText) and not next(reversed(wishes.values())):
            yield id(child)
        elif isinstance(child, Element):
            if wish := child.get("translate"):
                wishes[f"#{child.get('id')}"] = wish == "yes"
            yield from _kept_texts(child, wishes)
            if child.tag in ("mrk", "em"):
                wishes.pop(f"#{child.get('startRef') or child.get('id')}", None)


def _segments(element: Element) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for child in element.elements():
        found |= {child.get("mid"): child} if child.get("mtype") == "seg" else _segments(child)
    return found


def _as_code(code: Element) -> Code:
    if vocabulary.is_line_break(code.attributes):
        return Code(CodeKind.BREAK, str(code))
    name = code.get("rid") or code.get("startRef") or code.get("id")
    if kind := _KINDS.get(vocabulary.step_of(code.tag, code.attributes)):
        return Code(kind, str(code), name="" if code.tag in ("x", "ph") else name)  # Angular's
    if code.tag == "it":
        return Code(CodeKind.MARK, str(code), name=name)
    original = " ".join([code.text, *map(code.get, ["equiv-text", "equiv", "disp"])])
    return Code(CodeKind.VALUE, str(code), keeps_order=has_unnamed(original) or _stays(code))


def _stays(code: Element) -> bool:
    return code.get("canReorder") in ("no", "firstNo")
