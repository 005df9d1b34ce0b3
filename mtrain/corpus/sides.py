"""Checks by their scripts that the two sides of a corpus are in the right languages."""

import logging
from collections.abc import Sequence

from mtrain.config.corpora import FilePair
from mtrain.formats.rows import Row, SettingNeeded
from mtrain.languages import has_script, scripts_of
from mtrain.text.words import has_letters

log = logging.getLogger(__name__)

ROWS_CHECKED_FOR_SCRIPTS = 300
_CHARACTERS_CHECKED = 100  # at the start of each text


def are_swapped(rows: Sequence[Row], languages: tuple[str, str]) -> bool:
    """Whether the scripts show that the sides are swapped, such as Chinese text under `en`."""
    source, target = map(scripts_of, languages)
    # Latin letters prove nothing, because names and program code appear in every language.
    only_source, only_target = source - target - {"Latn"}, target - source - {"Latn"}

    def target_score(text: str) -> int:
        start = text[:_CHARACTERS_CHECKED]
        return has_script(start, only_target) - has_script(start, only_source)

    if not (source and target and only_source | only_target):
        return False
    votes = [target_score(row.source) - target_score(row.target) for row in rows]
    swapped, correct = sum(vote > 0 for vote in votes), sum(vote < 0 for vote in votes)
    return swapped > max(len(votes) / 3, 4 * correct)


def swapped_error(
    corpus: object,
    name: str,
    languages: tuple[str, str],
    columns: Sequence[str | int] = (),
    sign: str = "",
) -> SettingNeeded:
    """`sign` says what shows it, if not the scripts."""
    sign = sign or (
        f"The side that is read as {languages[0]} is in the script of {languages[1]}, and the "
        "reverse."
    )
    problem, advice = f"{name}: the sides are swapped. {sign}", "To swap them back, write"
    if isinstance(corpus, FilePair):
        return SettingNeeded(problem, advice, source=str(corpus.target), target=str(corpus.source))
    return SettingNeeded(problem, advice, columns=list(columns))


def warn_about_scripts(rows: Sequence[Row], languages: tuple[str, str]) -> None:
    """Warn if a side is not in its language's script. It is no error: it may be transliterated."""
    for side, language in enumerate(languages):
        scripts = scripts_of(language)
        starts = (str(row[side])[:_CHARACTERS_CHECKED] for row in rows)
        texts = list(filter(has_letters, starts))
        if scripts and sum(has_script(text, scripts) for text in texts) < len(texts) / 10:
            log.warning(
                f"{rows[0].file}: the side that is read as {language} is not in that language's "
                "usual script. Check the two languages and the columns."
            )
