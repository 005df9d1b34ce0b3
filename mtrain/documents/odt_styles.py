"""The styles of OpenDocument: how each one looks, and setting them for the target language."""

import re

import langcodes

from mtrain.documents.runs import ScriptGroup
from mtrain.documents.xml import Element
from mtrain.languages import Fit, LanguagePair, fit, is_right_to_left, usual_script

RAISED = "^"  # in the look of a subscript or a superscript

_NAMESPACES = {
    "fo": "urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0",
    "style": "urn:oasis:names:tc:opendocument:xmlns:style:1.0",
}
_ENDINGS = ("", "-asian", "-complex")  # of an attribute, for each group of scripts
_UNSEEN = re.compile(r"rsid|language|country|:script")  # an rsid says when a text was typed
# LibreOffice takes the start for the left, also in text from right to left.
_MIRRORED = {"start": "right", "left": "right", "end": "left", "right": "left"}


class Styles:
    """Of one part, which has this root."""

    UNITS = ("style", "styles")  # the elements that `adapt` needs complete

    def __init__(self, root: Element, languages: LanguagePair) -> None:
        self._languages, self._groups = languages, list(map(ScriptGroup.of, languages))
        self._old_mode, self._mode = (
            "rl-tb" if is_right_to_left(x) else "lr-tb" for x in languages
        )
        self._fo, self._style = (_prefix_in(root, *each) for each in _NAMESPACES.items())
        self._looks: dict[str, str] = {}  # by the name of the style
        self._numbers: dict[str, int] = {}  # of the looks, which are compared often
        self._has_defaults = False

    def look_of(self, name: str) -> str:
        """The same for all styles that a reader can't tell apart."""
        return self._looks.get(name, name)

    def adapt(self, element: Element) -> None:
        """For any element."""
        if element.tag == "styles" and not self._has_defaults:
            self._set_defaults(element)
            self._has_defaults = True
        elif element.tag == "style" and element.get(f"{self._style}family") == "text":
            self._note_look(element)
        elif element.tag == "text-properties":
            self._change_script(element)
        elif element.tag.endswith("-properties") and self._old_mode != self._mode:
            self._turn(element)

    def _note_look(self, style: Element) -> None:
        given = (x for each in style.elements() for x in each.attributes.items())
        seen = sorted(f"{name}={value};" for name, value in given if not _UNSEEN.search(name))
        parent = style.get(f"{self._style}parent-style-name")
        if look := "".join([parent, *seen]):
            number = self._numbers.setdefault(look, len(self._numbers))
            look = f"{number}{RAISED if 'text-position' in look else ''};"
        self._looks[style.get(f"{self._style}name")] = look

    def _set_defaults(self, styles: Element) -> None:
        """They hold wherever no style names a language or a direction."""
        style = self._style
        found = (
            x for x in styles.elements("default-style") if x.get(f"{style}family") == "paragraph"
        )
        if not (default := next(found, None)):
            default = styles.add(f"{style}default-style")
            default.set(f"{style}family", "paragraph")
        if self._old_mode != self._mode:
            default.child(f"{style}paragraph-properties").set(f"{style}writing-mode", self._mode)
        self._set_language(default.child(f"{style}text-properties", ["paragraph-properties"]))

    def _turn(self, properties: Element) -> None:
        mode, align = f"{self._style}writing-mode", f"{self._fo}text-align"
        if properties.get(mode) != self._mode and properties.get(align) in _MIRRORED:
            properties.set(align, _MIRRORED[properties.get(align)])
        if properties.get(mode) in (self._old_mode, self._old_mode[:2]):
            properties.set(mode, self._mode)

    def _change_script(self, properties: Element) -> None:
        """What was bold stays so."""
        old, new = self._groups
        for name in ("font-weight", "font-style", "font-size"):
            if value := properties.get(self._attribute(name, old)):
                properties.set(self._attribute(name, new), value)
        language = properties.get(self._attribute("language", old))
        if language and fit(language, self._languages.source) is not Fit.NONE:
            self._set_language(properties)

    def _set_language(self, properties: Element) -> None:
        target, group = self._languages.target, self._groups[1]
        if not langcodes.tag_is_valid(target):
            return
        tag = langcodes.get(target, normalize=False).maximize()  # dictionaries are for a country
        language, script = target.partition("-")[0], self._attribute("script", group)
        properties.set(self._attribute("language", group), language)
        properties.set(self._attribute("country", group), tag.territory or "none")
        if properties.get(script) or tag.script != usual_script(f"{language}-{tag.territory}"):
            properties.set(script, tag.script or "Zyyy")
        if properties.get(whole := f"{self._style}rfc-language-tag{_ENDINGS[group]}"):
            properties.set(whole, target)

    def _attribute(self, name: str, group: ScriptGroup) -> str:
        return f"{self._style if group else self._fo}{name}{_ENDINGS[group]}"


def _prefix_in(root: Element, usual: str, namespace: str) -> str:
    """The prefix that the root declares for a namespace. If it has none, it gets the usual one."""
    declared = (name for name, value in root.attributes.items() if value == namespace)
    root.set(name := next(declared, f"xmlns:{usual}"), namespace)
    return name.removeprefix("xmlns:") + ":"
