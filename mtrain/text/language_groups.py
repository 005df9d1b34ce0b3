"""Codes that stand for several languages, such as `nor`, `ROMANCE` and `mul`.

They say what a model reads. They never choose text in a corpus: a column in Nynorsk is not one in
`no`. That is why `languages.fit` does not know them.
"""

from functools import cache, lru_cache

import langcodes
from langcodes.data_dicts import MACROLANGUAGES

from mtrain.languages import base_language, is_language, short_codes, standard_tag

MANY_SPEAKERS = 1_000_000

_ANY = ("mul", "und")
# Their members are so close that one model writes them all, without a tag.
_CLOSE = {"nor": "nb nn", "hbs": "hr sr bs", "sh": "hr sr bs"}
_ROMANCE = "fr es it pt ro ca gl oc sc co rm wa an la ht"
_NORDIC, _WEST_GERMANIC = "sv da nb nn is fo", "de en nl af fy lb li yi"
_EAST_SLAVIC, _WEST_SLAVIC, _SOUTH_SLAVIC = "ru uk be", "pl cs sk", "bg hr sr bs sl mk"
_INDIC, _SEMITIC = "hi bn ur mr gu pa or as ne sd si sa", "ar he am ti mt"
_BANTU = "sw zu xh rw rn ny sn ln lg ts"
# The families of ISO 639-5 and OPUS-MT's own groups, with their members that have a short code.
_FAMILIES = {
    "roa itc romance": _ROMANCE,
    "gem north_eu": f"{_WEST_GERMANIC} {_NORDIC}",
    "gmw": _WEST_GERMANIC,
    "gmq scandinavia": _NORDIC,
    "norway": _CLOSE["nor"],
    "sla": f"{_EAST_SLAVIC} {_WEST_SLAVIC} {_SOUTH_SLAVIC}",
    "zle": _EAST_SLAVIC,
    "zlw": _WEST_SLAVIC,
    "zls": _SOUTH_SLAVIC,
    "bat": "lt lv",
    "cel celtic": "cy ga gd br kw gv",
    "grk": "el",
    "inc": _INDIC,
    "iir": f"{_INDIC} fa ps ku tg os",
    "dra": "ta te kn ml",
    "fiu urj": "fi hu et se kv",
    "smi sami": "se",
    "trk": "tr az uz kk ky tk tt ug ba cv",
    "cau": "ka ce ab",
    "sem": _SEMITIC,
    "afa": f"{_SEMITIC} ha so om",
    "bnt": _BANTU,
    "alv nic": f"{_BANTU} yo ig ff wo ee sg bm",
    "aav mkh": "vi km",
    "taw": "th lo",
    "pqe": "mi sm to fj ty mh na",
}
_MEMBERS = _CLOSE | {name: each for names, each in _FAMILIES.items() for name in names.split()}


def members(group: str) -> list[str]:
    """The well-known languages of a group. Empty for a code of one language."""
    if group.lower() in _ANY:
        return _widely_spoken()
    if "+" in group:  # as in OPUS-MT's `da+fo+is`
        return list(filter(is_language, group.split("+")))
    return _MEMBERS.get(group.lower(), "").split()


@lru_cache(maxsize=4096)
def reads(own: str, language: str) -> bool:
    """Whether a model whose source is `own` takes a language as one of several."""
    if not is_language(language):
        return False
    base = base_language(language)
    if (
        own.lower() in _ANY
        or writes(own, language)
        or MACROLANGUAGES.get(base) == standard_tag(own)
    ):
        return True
    known = {standard_tag(each) for each in members(own)}
    if own.lower() in _CLOSE or not known:
        return False
    # The table lacks the small languages, so any of them may be a member.
    return base in known or (base == "no" and "nb" in known) or len(base) > 2


@lru_cache(maxsize=4096)
def writes(own: str, language: str) -> bool:
    """Whether a model whose target is `own` writes a language as one of several."""
    return (
        own.lower() in _CLOSE and is_language(language) and base_language(language) in members(own)
    )


@cache
def _widely_spoken() -> list[str]:
    current = (each for each in short_codes() if standard_tag(each) == each and each not in _CLOSE)
    speakers = {each: langcodes.get(each).speaking_population() for each in current}
    return sorted((x for x in speakers if speakers[x] >= MANY_SPEAKERS), key=lambda x: -speakers[x])
