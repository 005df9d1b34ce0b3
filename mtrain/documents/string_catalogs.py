"""Xcode's string catalogs: each string without the target language gets it, marked for review."""

import json
import re
from typing import NamedTuple

from mtrain.documents.accelerators import Accelerators
from mtrain.documents.apple_strings import markup_of
from mtrain.documents.edits import edited
from mtrain.documents.job import Job
from mtrain.documents.json_strings import checked_json
from mtrain.documents.messages import translate_message
from mtrain.documents.plurals import forms_with_zero
from mtrain.formats.rows import is_text, listed
from mtrain.formats.xcstrings import Branches, Catalog, Entry, Object, key_of, members_of, units_in
from mtrain.languages import Fit, fit

_MAX_INDENT = 16  # each new line gets several copies


class _Layout(NamedTuple):
    """How a file is indented. Xcode also writes a space before each colon."""

    newline: str
    indent: str
    colon: str

    @classmethod
    def of(cls, text: str) -> "_Layout":
        start = re.match(r'\s*\{(\r?\n)?([ \t]*+)\s*"\w*"( ?: ?)', text)
        newline, indent, colon = start.groups("") if start else ("\n", "  ", " : ")
        return cls(newline, indent[:_MAX_INDENT] if newline else "", colon)

    def with_value(self, raw: str, keys: list[str], value: Object, depth: int) -> str:
        """An object's text with one more value inside it. The keys stay sorted."""
        key, *inner = keys
        members, gap = list(members_of(raw)), self.newline + self.indent * (depth + 1)
        if old := next((each for each in reversed(members) if each.key == key), None):
            new = self._spelt(value, gap)
            if inner:
                new = self.with_value(raw[old.start : old.end], inner, value, depth + 1)
            return edited(raw, [(old.start, old.end, new)])
        for name in reversed(inner):
            value = {name: value}
        member = json.dumps(key) + self.colon + self._spelt(value, gap)
        if not members:
            return "{" + gap + member + gap.removesuffix(self.indent) + "}"
        if following := next((each for each in members if each.key > key), None):
            return edited(raw, [(following.key_start, following.key_start, f"{member},{gap}")])
        return edited(raw, [(members[-1].end, members[-1].end, f",{gap}{member}")])

    def _spelt(self, value: Object, gap: str) -> str:
        text = json.dumps(
            value, ensure_ascii=False, indent=self.indent, separators=(",", self.colon)
        )
        return text.replace("\n", gap)


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    checked_json(text, job)
    catalog, layout = Catalog.parse(text, job.name), _Layout.of(text)
    source, target = catalog.tags_for(job.languages)
    if not source:
        reason = f"it has no strings in {job.languages.source}, but only {listed(catalog.tags)}"
        raise job.malformed(1, reason)
    target = target or {"zh": "zh-Hans"}.get(job.languages.target, job.languages.target)
    job.accelerators, edits = Accelerators(""), []
    for entry in catalog.entries:
        key, _, start, end, _ = entry.member
        original = catalog.localization(entry, source)
        old = new = text[start:end]
        texts = [text for _, text, _ in units_in(original)]
        is_open = _is_open(entry, target, texts) or (key in job.stale and not entry.problem)
        if is_open and (found := _localized(original, entry, job)):
            new = layout.with_value(old, ["localizations", target], found, depth=2)
            job.filled += 1
        own = repr(list(units_in(entry.localizations.get(target, {}))))
        edits.append((start, end, job.slot(old, new, key=key, source="\n".join(texts), target=own)))
    job.remark = f"Strings filled: {job.filled:,}"
    return (bom + edited(text, edits)).encode()


def with_other_languages(kept: str, new: str, target: str) -> str:
    """An entry that an update keeps gets the source's changes to its other languages."""
    layout = _Layout.of(kept)
    layout = layout._replace(indent=layout.indent[: len(layout.indent) // 3])  # as it is so deep
    ours, theirs = (json.loads(each).get("localizations", {}) for each in (kept, new))
    for language, value in theirs.items():
        if fit(language, target) > Fit.WIDER and ours.get(language) != value:
            kept = layout.with_value(kept, ["localizations", language], value, depth=2)
    return kept


def _is_open(entry: Entry, target: str, sources: list[str]) -> bool:
    """Whether its translation is missing, empty, or a copy of the source that waits for work."""
    units = units_in(entry.localizations.get(target, {}))
    is_missing = all(not text or (state == "new" and text in sources) for _, text, state in units)
    return is_missing and not entry.problem and any(map(str.strip, sources))


def _localized(original: Object, entry: Entry, job: Job) -> Object | None:
    """The same tree in the target language, unless a text of it is held back."""

    def unit(texts: list[str], branches: Branches) -> tuple[str, list[str]]:
        start, key = len(job.results), key_of(entry.member.key, branches)
        if not all(map(is_text, texts)):
            raise job.malformed(entry.line, "its escapes do not give valid text")
        new = [translate_message(each, entry.line, job, markup_of(each), key) for each in texts]
        is_approved = all(each.is_approved for each in job.results[start:]) and not branches
        return "translated" if is_approved else "needs_review", new

    def each_of(children: dict[str, Object], above: Branches) -> Object:
        return {name: tree(children[name], (*above, name)) for name in sorted(children)}

    def tree(old: Object, branches: Branches) -> Object:
        new: Object = {key: old[key] for key in ("argNum", "formatSpecifier") if key in old}
        if "stringSet" in old:
            state, texts = unit(old["stringSet"].get("values", []), branches)
            new["stringSet"] = {"state": state, "values": texts}
        if "stringUnit" in old:
            state, texts = unit([old["stringUnit"].get("value", "")], branches)
            new["stringUnit"] = {"state": state, "value": texts[0]}
        if "substitutions" in old:
            new["substitutions"] = each_of(old["substitutions"], branches)
        for kind, children in old.get("variations", {}).items():
            children = _with_forms(children, job.languages.target) if kind == "plural" else children
            new.setdefault("variations", {})[kind] = each_of(children, branches)
        return new

    first = len(job.results)
    localization = tree(original, ())
    return None if job.hold_back_together(first) else localization


def _with_forms(plural: dict[str, Object], language: str) -> dict[str, Object]:
    texts = {name: " ".join(text for _, text, _ in units_in(x)) for name, x in plural.items()}
    forms = forms_with_zero(texts, language, markup_of(texts.get("other", "")))
    return {name: plural[form] for name, form in forms.items()}
