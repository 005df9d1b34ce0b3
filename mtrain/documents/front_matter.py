"""A page's settings, in YAML or TOML before its text. A reader sees only a few of them."""

import json
import re
import tomllib
from collections.abc import Iterator

from mtrain.documents.edits import Edit
from mtrain.documents.job import Job
from mtrain.documents.messages import translate_message
from mtrain.documents.site_tags import TITLES, is_identifier
from mtrain.documents.yaml_scalars import is_string, span_of, spelt
from mtrain.documents.yaml_strings import Node, parse
from mtrain.errors import InputError
from mtrain.text.html_elements import names

FRONT_MATTER = re.compile(
    r"(?:(?P<yaml>---)|\+\+\+)[ \t]*+(?=[\r\n])(?s:.*?)[\r\n]"
    r"(?P<end>(?(yaml)(?:---|\.\.\.)|\+\+\+))[ \t]*+(?![^\r\n])"
)
_SHOWN = TITLES | names("details excerpt pagination_label sidebar_label sidebartitle tagline")
_LANGUAGE = names("lang language")
_TAG = re.compile(r"[a-z]{2,3}(?:[-_]\w+)*")
_SETTING = re.compile(r"[a-z\d-]+")  # as in "header: dark"
_TOML_ENTRY = re.compile(
    r"""^[ \t]*+(?:([\w-]++)[ \t]*+=[ \t]*+)?+"""
    r"""("{3}(?:\\.|[^\\])*?"{3}|'{3}.*?'{3}|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')""",
    re.MULTILINE | re.DOTALL,
)


def edits_of(found: re.Match[str], job: Job) -> list[Edit]:
    """Settings that can't be read, as when they hold a template, stay and are reported."""
    text = found.string[: found.start("end")]
    job.check_length(text, 1)
    try:
        if found["yaml"]:
            roots = parse(text, job)
        else:
            tomllib.loads(text.removeprefix("+++"))
    except (InputError, tomllib.TOMLDecodeError, RecursionError):
        job.left.add(1)
        return []
    if not found["yaml"]:
        return list(_in_toml(text, job))
    if any(root.text for root in roots):  # no settings, but perhaps a paragraph between two rules
        job.left.add(1)
    return [edit for root in roots for edit in _in_yaml(root, text, job, is_top=True)]


def _in_yaml(node: Node, text: str, job: Job, is_top: bool = False) -> Iterator[Edit]:
    keys = {key.text for key, _ in node.entries}
    for item in () if keys else node.children:
        yield from _in_yaml(item, text, job)
    for key, value in node.entries:
        yield from _in_yaml(value, text, job)
        if not (value.text and is_string(value.event, is_for_ruby=True)):
            continue
        # Jekyll's menus name the page above by its title.
        name = "title" if "nav_order" in keys and key.text.endswith("parent") else key.text
        start, end = span_of(value.event, text)
        new, old = _new_value(name, value.text, value.line, is_top, job), text[start:end]
        raw = old if new == value.text else spelt(new, old, node.event.flow_style)
        yield start, end, job.slot(old, raw)


def _in_toml(text: str, job: Job) -> Iterator[Edit]:
    line, counted = 1, 0
    for entry in _TOML_ENTRY.finditer(text):
        line, counted = line + text.count("\n", counted, entry.start()), entry.start()
        key, old = entry.groups("")
        if key.lower() in _SHOWN | _LANGUAGE:
            value = tomllib.loads(f"a = {old}")["a"]
            new = _new_value(key, value, line, True, job)
            raw = old if new == value else json.dumps(new, ensure_ascii=False)
            yield entry.start(2), entry.end(2), job.slot(old, raw)


def _new_value(key: str, value: str, line: int, is_top: bool, job: Job) -> str:
    if is_top and key in _LANGUAGE and _TAG.fullmatch(value):
        return job.languages.target
    may_be_setting = _SETTING.fullmatch(value) and key.lower() not in ("title", "description")
    is_shown = key.lower() in _SHOWN and not (may_be_setting or is_identifier(value))
    return translate_message(value, line, job) if is_shown else value
