"""TMX, in which a unit holds one sentence in any number of languages."""

from collections.abc import Iterator
from functools import lru_cache

from mtrain.config.corpora import PathCorpus
from mtrain.data.advice import MAX_LISTED, SettingNeeded, listed
from mtrain.data.formats.xml_units import XML_LANG, Element, line_of, stream_units, text_of
from mtrain.data.rows import Reading, Row
from mtrain.errors import InputError
from mtrain.languages import Fit, best_tags, fit, tag_for

MAX_VARIANTS = 1000  # in one unit


def read_tmx(corpus: PathCorpus, languages: tuple[str, str]) -> Reading:
    """Here `columns` names two language tags, for a file whose tags the config's don't settle."""
    source, target = corpus.columns or languages
    return Reading((source, target), _rows(corpus, (str(source), str(target))))


def _rows(corpus: PathCorpus, wanted: tuple[str, str]) -> Iterator[Row]:
    name = str(corpus.path)
    seen: dict[str, None] = {}  # the tags, in the file's order
    has_both = False
    for unit in stream_units(corpus, "tmx", ["tu"]):
        variants = list(unit.iterchildren("{*}tuv"))
        tags = tuple(each.get(XML_LANG) or each.get("lang") or "" for each in variants)
        line = line_of(unit)
        if len(tags) > MAX_VARIANTS:
            raise InputError(f"{name}, line {line}: over {MAX_VARIANTS:,} <tuv>. Split the unit.")
        places = _places(tags, wanted)
        if places is None:
            raise _several_variants(f"{name}, line {line}", tags, wanted)
        if not has_both:
            has_both = all(places)
            seen |= dict.fromkeys(tags if len(seen) <= MAX_LISTED else ())
        sources, targets = ([_text(variants[at]) for at in side] or [""] for side in places)
        # A language that comes twice offers another wording.
        for target in targets:
            yield Row.tidy(sources[0], target, name, line)
        for source in sources[1:]:
            yield Row.tidy(source, targets[0], name, line)
    if seen and not has_both:
        raise SettingNeeded(
            f"{name} has no unit with both {wanted[0]} and {wanted[1]}; its languages are "
            f"{listed(seen)}. Check the two languages, or name two of its tags, as in",
            columns=_likely_tags(tuple(seen), wanted),
        )


def _text(variant: Element) -> str:
    return text_of(next(variant.iterchildren("{*}seg"), None))


@lru_cache(maxsize=256)
def _places(tags: tuple[str, ...], wanted: tuple[str, str]) -> list[list[int]] | None:
    """Where each side stands in a unit with these tags. None if two variants fit equally well."""
    codes = [tag if tag in wanted else tag_for(tag, wanted) for tag in tags]
    best = best_tags(codes, wanted)
    if any(fit(tag, side[0]) != Fit.EXACT for side in best for tag in side):
        return None
    return [[place for place, code in enumerate(codes) if code in side] for side in best]


def _several_variants(place: str, tags: tuple[str, ...], wanted: tuple[str, str]) -> SettingNeeded:
    return SettingNeeded(
        f"{place}: several of this unit's languages fit {wanted[0]} or {wanted[1]}; it has "
        f"{listed(tags)}. Name two of them, as in",
        columns=_likely_tags(tags, wanted),
    )


def _likely_tags(tags: tuple[str, ...], wanted: tuple[str, str]) -> list[str]:
    sources, targets = best_tags(tags, wanted, worst=Fit.SIBLING)
    return [next(iter(sources), "SOURCE"), next(iter(targets), "TARGET")]
