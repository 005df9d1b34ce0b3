"""Reads TBX, the format in which terminology tools exchange glossaries.

An entry is one concept. It has a section for each language, which lists the concept's terms.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.formats.rows import MAX_LISTED, Row, listed
from mtrain.formats.xml_units import (
    MAX_VARIANTS,
    XML_LANG,
    Element,
    line_of,
    stream_units,
    tag_of,
    text_of,
)
from mtrain.languages import Fit, best_tags, tag_for

# Version 3 renamed these elements. The older name comes first.
_ENTRIES = ("termEntry", "conceptEntry")
_SECTIONS = ("{*}langSet", "{*}langSec")

# The name of a note on a term's status, such as `administrativeStatus`, and what it can say.
_STATUS = re.compile(r"status|normativeAuthorization", re.IGNORECASE)
_PREFERRED = re.compile(r"preferred|standardized", re.IGNORECASE)
_FORBIDDEN = re.compile(r"deprecated|superseded|obsolete|forbidden|not.?recommended", re.IGNORECASE)


def read_tbx(path: Path, languages: tuple[str, str]) -> Iterator[Row]:
    """Each source term of an entry, with the best target term. A missing term is empty."""
    seen: dict[str, None] = {}  # the tags, in the file's order
    has_both = False
    for entry in stream_units(PathCorpus(path=path), "tbx", _ENTRIES):
        terms = _terms_by_tag(entry, languages)
        if sum(map(len, terms.values())) > MAX_VARIANTS:
            raise InputError(
                f"{path}, line {line_of(entry)}: over {MAX_VARIANTS:,} terms. Split the entry."
            )
        source_tags, target_tags = best_tags(terms, languages, Fit.SIBLING)
        has_both = has_both or bool(source_tags and target_tags)
        seen |= dict.fromkeys(terms if len(seen) <= MAX_LISTED else ())
        sources = [text_of(term) for tag in source_tags for term in terms[tag]]
        targets = list(filter(None, (_best_term(terms[tag]) for tag in target_tags)))
        for source in sources or [""]:
            for target in targets or [""]:  # several if variants such as de-DE and de-AT are tied
                yield Row.tidy(source, target, str(path), line_of(entry))
    if seen and not has_both:
        raise InputError(
            f"{path} has no entry with both {' and '.join(languages)}; its languages are "
            f"{listed(seen)}. Export the model's two languages."
        )


def _terms_by_tag(entry: Element, languages: tuple[str, str]) -> dict[str, list[Element]]:
    terms: dict[str, list[Element]] = {}
    for section in entry.iterchildren(*_SECTIONS):
        tag = tag_for(section.get(XML_LANG) or section.get("lang") or "", languages)
        terms.setdefault(tag, []).extend(section.iter("{*}term"))
    return terms


def _best_term(terms: list[Element]) -> str:
    """The preferred term, or else the first that is not forbidden."""
    allowed = [t for t in terms if text_of(t).strip() and not _FORBIDDEN.search(_status(t))]
    preferred = [term for term in allowed if _PREFERRED.search(_status(term))]
    return text_of(next(iter(preferred or allowed), None))


def _status(term: Element) -> str:
    """A note is named by its `type`, or in the DCT style of version 3 by its tag."""
    notes = (note for sibling in term.itersiblings() for note in sibling.iter("{*}*"))
    return " ".join(n.text or "" for n in notes if _STATUS.search(n.get("type") or tag_of(n)))
