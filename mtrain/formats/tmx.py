"""Reads and writes TMX, the format in which translation tools exchange their memories."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import escape

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.formats.inline_codes import with_short_tags
from mtrain.formats.rows import MAX_LISTED, OtherLanguages, Row, RowStream, SettingNeeded, listed
from mtrain.formats.xml_units import (
    MAX_VARIANTS,
    XML_LANG,
    first_child,
    line_of,
    stream_units,
    text_of,
)
from mtrain.languages import Fit, best_tags, fit, tag_for

KEY = "x-mtrain-key"  # the type of the <prop> that has a message's key


def read_tmx(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    """In TMX, `columns` names two language tags. They replace the config's languages."""
    source, target = corpus.columns or languages
    return RowStream((source, target), _tmx_rows(corpus, (str(source), str(target))))


def tmx_lines(rows: Iterable[Row], languages: tuple[str, str], version: str) -> Iterator[str]:
    source, target = map(escape, languages)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">'
    yield (
        f'<header creationtool="mtrain" creationtoolversion="{version}" o-tmf="mtrain" '
        f'segtype="sentence" datatype="plaintext" adminlang="en" srclang="{source}"/>\n<body>'
    )
    for row in rows:
        texts = (
            row.context,
            row.source_as_written or row.source,
            row.target_as_written or row.target,
        )
        key, *segments = (escape(x, quote=False).replace("\r", "&#13;") for x in texts)
        yield f'<tu><prop type="{KEY}">{key}</prop>' if key else "<tu>"
        for language, segment in zip((source, target), segments, strict=True):
            yield f'  <tuv xml:lang="{language}"><seg>{segment}</seg></tuv>'
        yield "</tu>"
    yield "</body>\n</tmx>"


def _tmx_rows(corpus: PathCorpus, wanted: tuple[str, str]) -> Iterator[Row]:
    name = str(corpus.path)
    seen: dict[str, None] = {}  # the tags, in the file's order
    has_both = False
    for unit in stream_units(corpus, "tmx", ["tu"]):
        variants = list(unit.iterchildren("{*}tuv"))
        tags = tuple(each.get(XML_LANG) or each.get("lang") or "" for each in variants)
        line = line_of(unit)
        if len(tags) > MAX_VARIANTS:
            raise InputError(f"{name}, line {line}: over {MAX_VARIANTS:,} <tuv>. Split the unit.")
        indices = _side_indices(tags, wanted)
        if indices is None:
            raise _ambiguous_tags_error(f"{name}, line {line}", tags, wanted)
        if not has_both:
            has_both = all(indices)
            seen |= dict.fromkeys(tags if len(seen) <= MAX_LISTED else ())
        sources, targets = (
            [first_child(variants[index], "seg") for index in side] or [None] for side in indices
        )
        key = text_of(unit[0]) if len(unit) > len(tags) and unit[0].get("type") == KEY else ""
        # If a language appears twice, each of its texts gives a row.
        for target in targets:
            row = Row.tidy(text_of(sources[0]), text_of(target), name, line)
            if tagged := with_short_tags(sources[0], target):
                row = row._replace(tagged=tagged)
            yield row.of_message(key, text_of(target)) if key else row
        for source in sources[1:]:
            yield Row.tidy(text_of(source), text_of(targets[0]), name, line)
    if seen and not has_both:
        raise OtherLanguages(
            f"{name} has no unit with both {wanted[0]} and {wanted[1]}; its languages are "
            f"{listed(seen)}.",
            "Check the two languages, or name two of its tags, as in",
            columns=_likely_tags(tuple(seen), wanted),
        )


@lru_cache(maxsize=256)
def _side_indices(tags: tuple[str, ...], wanted: tuple[str, str]) -> list[list[int]] | None:
    """The indices of the source tags and of the target tags. None if two variants are tied."""
    codes = [tag if tag in wanted else tag_for(tag, wanted) for tag in tags]
    best = best_tags(codes, wanted)
    if any(fit(tag, side[0]) != Fit.EXACT for side in best for tag in side):
        return None
    return [[index for index, code in enumerate(codes) if code in side] for side in best]


def _ambiguous_tags_error(
    place: str, tags: tuple[str, ...], wanted: tuple[str, str]
) -> SettingNeeded:
    return SettingNeeded(
        f"{place}: several of this unit's languages fit {wanted[0]} or {wanted[1]}; it has "
        f"{listed(tags)}.",
        "Name two of them, as in",
        columns=_likely_tags(tags, wanted),
    )


def _likely_tags(tags: tuple[str, ...], wanted: tuple[str, str]) -> list[str]:
    sources, targets = best_tags(tags, wanted, worst=Fit.SIBLING)
    return [next(iter(sources), "SOURCE"), next(iter(targets), "TARGET")]
