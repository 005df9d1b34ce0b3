"""Messages in YAML, as Rails, Symfony and Hugo have them: every string value is a message.

Only the scalars are rewritten, so comments and anchors stay. An alias is never followed.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from mtrain.documents.accelerators import Accelerators
from mtrain.documents.edits import Edit, edited
from mtrain.documents.job import Job, newline_of
from mtrain.documents.limits import MAX_DEPTH, MAX_ITEMS
from mtrain.documents.messages import IN_MESSAGE, translate_message
from mtrain.documents.plurals import CATEGORIES, forms_with_zero
from mtrain.documents.yaml_scalars import is_string, quoted, span_of, spelt
from mtrain.formats.locale_yaml import is_wording, names_a_language
from mtrain.formats.rows import MAX_KEY_CHARACTERS
from mtrain.languages import Fit, fit, is_right_to_left

# With Ruby's %<price>.2f, and the %-d of its dates
IN_YAML = re.compile(rf"%<\w+>[-+#\d.]*[A-Za-z]|{IN_MESSAGE.pattern}|(?<!\d)%[-_^:]?[A-Za-z]\b")

_BESIDE_FORMS = {"id", "description", "hash"}  # in Hugo
_REFERENCE = re.compile(r"=> [\w.-]+")  # to another message, in Flarum


class Node(NamedTuple):
    event: Any
    children: list["Node"]  # in a mapping, keys and values take turns

    @property
    def text(self) -> str:
        return getattr(self.event, "value", "")

    @property
    def line(self) -> int:
        return self.event.start_mark.line + 1

    @property
    def is_flow(self) -> bool:
        return bool(self.event.flow_style)

    @property
    def entries(self) -> list[tuple["Node", "Node"]]:
        parts = self.children if isinstance(self.event, yaml.MappingStartEvent) else []
        return list(zip(parts[::2], parts[1::2], strict=True))


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    job.accelerators = Accelerators("&")
    roots, newline = parse(text, job), newline_of(text)
    edits = (x for root in roots for x in _Document(text, newline, job).edits(root))
    return (bom + edited(text, edits)).encode()


def parse(text: str, job: Job) -> list[Node]:
    """The root of each document. PyYAML's own tree has no limit of depth."""
    if control := yaml.reader.Reader.NON_PRINTABLE.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise job.malformed(line, "not valid YAML (it has a control character)")
    levels: list[list[Node]] = [[]]
    try:
        for count, event in enumerate(yaml.parse(text, yaml.CBaseLoader)):
            job.checkpoint()
            if isinstance(event, yaml.CollectionEndEvent):
                levels.pop()
            elif isinstance(event, yaml.NodeEvent):
                levels[-1].append(node := Node(event, []))
                if count > MAX_ITEMS:
                    raise job.too_large(node.line, MAX_ITEMS, "keys, values and lists")
                if isinstance(event, yaml.CollectionStartEvent):
                    if len(levels) > MAX_DEPTH:
                        raise job.too_deep(node.line)
                    levels.append(node.children)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise job.malformed(line, f"not valid YAML ({error.problem})") from None
    return levels[0]


class _Document:
    def __init__(self, file: str, newline: str, job: Job) -> None:
        self._file, self._newline, self._job, self._is_for_ruby = file, newline, job, False

    def edits(self, root: Node) -> Iterator[Edit]:
        if self._starts_with_language(root):
            self._is_for_ruby, (key, root) = True, root.children
            start, end = span_of(key.event, self._file)
            raw, target = self._file[start:end], self._job.languages.target
            yield start, end, f":{target}" if raw[0] == ":" else spelt(target, raw, False)
        yield from self._below(root, "", is_in_record=False, is_in_flow=False)

    def _starts_with_language(self, root: Node) -> bool:
        """As in Rails, where all messages stand under `en:`."""
        source, target = self._job.languages
        known = (source, target) if self._job.reads_output else (source,)
        tags = [key.text.lstrip(":") for key, value in root.entries if value.entries]
        is_all = tags and len(tags) == len(root.entries)
        if not (is_all and all(names_a_language(each, known) for each in tags)):
            return False
        if len(tags) > 1 or (fit(tags[0], source) is Fit.NONE and not self._job.reads_output):
            raise self._job.malformed(
                root.line,
                f"its messages stand under {' and '.join(tags[:5])}. Give a file that has only "
                f"those in {source}",
            )
        return True

    def _below(self, node: Node, key: str, is_in_record: bool, is_in_flow: bool) -> Iterator[Edit]:
        """A record is a mapping in a list, such as {title: Help, icon: star}. It also has names."""
        key = key[:MAX_KEY_CHARACTERS]
        if isinstance(node.event, yaml.ScalarEvent):
            is_text = self._is_message(node) and (is_wording(node.text) or not is_in_record)
            text = self._translated(node, key) if is_text else node.text
            start, end, new = self._replaced(node, text, is_in_flow)
            if new or is_text:  # a number has a slot too, since a translator may change it
                yield start, end, self._job.slot(self._file[start:end], new, key=key)
        elif isinstance(node.event, yaml.SequenceStartEvent):
            for index, item in enumerate(node.children):
                fields = {name.text: value.text for name, value in item.entries}
                place = fields["id"] if "id" in fields and not key else f"{key}[{index}]"
                yield from self._below(item, place, bool(fields), node.is_flow)
        elif self._has_forms(node):
            yield self._forms(node, key)
        else:
            for name, value in node.entries:
                if is_in_record and name.text == "translation":  # Hugo's older files
                    yield from self._below(value, key, False, node.is_flow)
                elif not (is_in_record and name.text == "id"):
                    self._job.note_key(place := f"{key}.{name.text}" if key else name.text)
                    yield from self._below(value, place, is_in_record, node.is_flow)

    def _has_forms(self, node: Node) -> bool:
        names = {name.text for name, _ in node.entries}
        are_texts = all(self._is_message(value) for _, value in node.entries)
        return are_texts and "other" in names and names <= {*CATEGORIES, *_BESIDE_FORMS}

    def _forms(self, plural: Node, key: str) -> Edit:
        """It gets the forms that the target needs. None is removed, as Rails asks for `one`."""
        job, is_in_flow = self._job, plural.is_flow
        entries = {name.text: (name, value) for name, value in plural.entries}
        values = {name: value for name, (_, value) in entries.items() if name not in ("id", "hash")}
        forms = {name: name for name in values}
        if len(forms.keys() & CATEGORIES) > 1:  # Hugo writes any message under `other`
            sources = {name: value.text for name, value in values.items()}
            forms |= forms_with_zero(sources, job.languages.target, IN_YAML)
        first = len(job.results)
        texts = {x: self._translated(values[form], f"{key}.{x}") for x, form in forms.items()}
        mark = entries["other"][0].event.start_mark
        gap = ", " if is_in_flow else self._newline + " " * mark.column
        added = "".join(f"{x}: {quoted(texts[x])}{gap}" for x in texts if x not in values)
        edits = [self._replaced(node, texts[name], is_in_flow) for name, node in values.items()]
        edits = [] if job.hold_back_together(first) else [*edits, (mark.index, mark.index, added)]
        start = plural.children[0].event.start_mark.index
        old = self._file[start : span_of(plural.children[-1].event, self._file)[1]]
        new = edited(old, ((a - start, b - start, text) for a, b, text in sorted(edits)))
        return start, start + len(old), job.slot(old, new, key=key)

    def _is_message(self, node: Node) -> bool:
        is_scalar = isinstance(node.event, yaml.ScalarEvent)
        is_text = is_scalar and is_string(node.event, self._is_for_ruby)
        return is_text and not _REFERENCE.fullmatch(node.text)

    def _translated(self, node: Node, key: str) -> str:
        if node.text in ("ltr", "rtl"):  # for a page's `dir`
            return "rtl" if is_right_to_left(self._job.languages.target) else "ltr"
        if key.endswith(".round_mode"):  # Rails could format no number with another word
            return node.text
        return translate_message(node.text, node.line, self._job, IN_YAML, key)

    def _replaced(self, node: Node, text: str, is_in_flow: bool) -> Edit:
        start, end = span_of(node.event, self._file)
        raw = self._file[start:end]
        return start, end, raw if text == node.text else spelt(text, raw, is_in_flow)
