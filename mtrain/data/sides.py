"""Noticing by their scripts that a corpus's sides are not in the languages that it is read as."""

import logging
import unicodedata
from collections.abc import Sequence

from mtrain.data.rows import Row
from mtrain.languages import scripts_of

log = logging.getLogger(__name__)

ROWS_CHECKED_FOR_SCRIPTS = 300
_CHARACTERS_LOOKED_AT = 100


def are_swapped(rows: Sequence[Row], languages: tuple[str, str]) -> bool:
    """Whether most pairs have one language's script on the other's side, and hardly any don't."""
    source, target = map(scripts_of, languages)
    # Latin letters tell nothing: names and program code bring them into every language.
    only_source, only_target = source - target - {"LATIN"}, target - source - {"LATIN"}

    def leaning(text: str) -> int:
        scripts = _scripts_in(text)
        return bool(scripts & only_target) - bool(scripts & only_source)

    if not (source and target and only_source | only_target):
        return False
    votes = [leaning(row.source) - leaning(row.target) for row in rows]
    swapped, straight = sum(vote > 0 for vote in votes), sum(vote < 0 for vote in votes)
    return swapped > max(len(votes) / 3, 4 * straight)


def warn_of_missing_scripts(rows: Sequence[Row], languages: tuple[str, str]) -> None:
    """This is no error, since people do train on transliterated text."""
    for side, language in enumerate(languages):
        expected = scripts_of(language)
        found = [scripts for row in rows if (scripts := _scripts_in(str(row[side])))]
        if expected and sum(bool(scripts & expected) for scripts in found) < len(found) / 10:
            log.warning(
                f"{rows[0].file}: the side that is read as {language} is not in that language's "
                "usual script. Check the two languages and the columns."
            )


def _scripts_in(text: str) -> set[str]:
    letters = filter(str.isalpha, set(text[:_CHARACTERS_LOOKED_AT]))
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in letters}
