"""The plural categories of Unicode's CLDR, which ICU messages and Android use."""

import re
from collections.abc import Collection, Mapping
from functools import cache, partial

from babel import Locale, UnknownLocaleError
from babel.plural import PluralRule

from mtrain.languages import base_language

CATEGORIES = ("zero", "one", "two", "few", "many", "other")


def choose_forms(
    present: Collection[str],
    language: str,
    one_shows_count: bool,
    is_ordinal: bool = False,
    minds_zero: bool = False,
) -> dict[str, str]:
    """For each category of the target language, the source's category to translate.

    "One file" can't be the source of Russian `one`, because that form is for 21 files too. With
    `minds_zero`, the same holds for French, which uses that form for 0.
    """
    if "other" not in present or not (rule := _rule(language, is_ordinal)):
        return {category: category for category in CATEGORIES if category in present}
    forms = {x: x if x in present else "other" for x in CATEGORIES if x in {*rule.tags, "other"}}
    others = [0] * minds_zero + [*range(2, 200)]
    if "one" in forms and not one_shows_count and any(rule(n) == "one" for n in others):
        forms["one"] = "other"
    return forms


def forms_with_zero(
    texts: Mapping[str, str], language: str, markup: re.Pattern[str]
) -> dict[str, str]:
    """For Rails and Apple, which take `zero` for 0 in every language. French may need that."""
    one, other = (len(markup.findall(texts.get(each, ""))) for each in ("one", "other"))
    choose = partial(choose_forms, texts, language, one_shows_count=one >= other)
    if "zero" in texts:
        return {"zero": "zero"} | choose()
    return choose() if choose() == choose(minds_zero=True) else {"zero": "other"} | choose()


@cache
def _rule(language: str, is_ordinal: bool) -> PluralRule | None:
    try:
        locale = Locale.parse(base_language(language))
    except (ValueError, UnknownLocaleError):
        return None
    return locale.ordinal_form if is_ordinal else locale.plural_form
