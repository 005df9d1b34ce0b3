"""Setting Word's properties for the target: its language, its direction and its kind of script."""

from collections.abc import Iterator

import regex

from mtrain.documents.runs import ScriptGroup
from mtrain.documents.xml import Element
from mtrain.languages import Fit, LanguagePair, fit, is_right_to_left

_LANGUAGES = ("val", "eastAsia", "bidi")  # the attribute for each group of scripts
_TWINS = [("b", "bCs"), ("i", "iCs"), ("sz", "szCs")]  # the second is for complex scripts
_LETTER = r"\p{Latin}\p{Cyrillic}\p{Greek}"
_WESTERN_WORDS = regex.compile(rf"([{_LETTER}](?:\P{{L}}*[{_LETTER}\p{{M}}\d])*+)")

# For each kind of properties: its switch for right to left, and what the schema puts before that
_SWITCHES = {
    "pPr": (
        "bidi",
        "pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers "
        "pBdr shd tabs suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct "
        "autoSpaceDE autoSpaceDN",
    ),
    "rPr": (
        "rtl",
        "rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint "
        "noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u "
        "effect bdr shd fitText vertAlign",
    ),
    "tblPr": ("bidiVisual", "tblStyle tblpPr tblOverlap"),
    "sectPr": (
        "bidi",
        "headerReference footerReference footnotePr endnotePr type pgSz pgMar paperSrc pgBorders "
        "lnNumType pgNumType cols formProt vAlign noEndnote titlePg textDirection",
    ),
}
PROPERTIES = list(_SWITCHES)


class LanguageSetter:
    def __init__(self, languages: LanguagePair) -> None:
        self._languages, self._groups = languages, list(map(ScriptGroup.of, languages))
        was_from_right, self._is_from_right = map(is_right_to_left, languages)
        self._turns = was_from_right != self._is_from_right
        self._was_complex, is_complex = (each is ScriptGroup.COMPLEX for each in self._groups)
        # Word does not go by the letters: a run must say that it has a complex script.
        self.mark = "rtl" if self._is_from_right else "cs" if is_complex else ""

    def adapt(self, element: Element, parent: Element) -> None:
        """For any element. A paragraph, and one of the `PROPERTIES`, must be complete."""
        w = element.prefix
        if element.tag == "lang":
            self._set_language(element)
        elif element.tag == "rPr":
            self._change_script(element)
        elif element.tag in _SWITCHES and self._turns:
            element.discard(_SWITCHES[element.tag][0])
            if self._is_from_right and (element.tag == "sectPr" or parent.tag == "tbl"):
                _switch_on(element)
        elif element.tag == "p" and self._turns and self._is_from_right:
            _switch_on(element.child(f"{w}pPr"))

    def mark_run(self, run: Element) -> None:
        if self.mark:
            _switch_on(run.child(f"{run.prefix}rPr"), self.mark)

    def stretches(self, text: str, properties: str, w: str) -> Iterator[tuple[str, str]]:
        """A text in runs with their properties. With the mark, a name's words would be reversed."""
        unmarked = properties.replace(f"<{w}{self.mark}/>", "")
        for index, part in enumerate(_WESTERN_WORDS.split(text) if self.mark else [text]):
            if part:
                yield part, unmarked if index % 2 else properties

    def _set_language(self, element: Element) -> None:
        old, new = (element.prefix + _LANGUAGES[each] for each in self._groups)
        given = filter(None, map(element.get, [old, f"{element.prefix}val"]))
        if any(fit(each, self._languages.source) is not Fit.NONE for each in given):
            element.set(new, self._languages.target)

    def _change_script(self, properties: Element) -> None:
        """What was bold stays so."""
        w = properties.prefix
        if self._was_complex or self.mark:
            properties.discard("rtl", "cs")
        if self._was_complex == bool(self.mark):
            return
        for western, complex in _TWINS:
            old, new = (western, complex) if self.mark else (complex, western)
            if given := properties.first(old):
                properties.discard(new)
                twin = properties.child(w + new, _SWITCHES["rPr"][1].split(f" {new} ")[0].split())
                if value := given.get(f"{w}val"):
                    twin.set(f"{w}val", value)


def _switch_on(properties: Element, other: str = "") -> None:
    switch, earlier = _SWITCHES[properties.tag]
    properties.child(properties.prefix + (other or switch), earlier.split())
