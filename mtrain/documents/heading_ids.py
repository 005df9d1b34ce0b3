"""Keeping links to headings alive: a translated heading gets the id that its source had.

A site makes an id from a heading's text. Any page may link to it, and so may other sites. So it is
the heading that is changed, and not the links.
"""

import re
import unicodedata
from collections import Counter
from urllib.parse import unquote

import regex

# What may stand after a heading's text: {#id}, {: .class }, {/* #id */}, [[id]] or an anchor
ENDING = re.compile(
    r"\s?\\?\{(?::? ?[#.]|: |/\*)[^{}]*+\}\Z|(?<=[^\s\[])\s?\[\[[^\s\[\]]++\]\]\Z"
    r'|\s?(?:<a id="[^"]*+"></a>){1,9}\Z'
)
_ID = re.compile(r"""(?:#|\[\[|\bid=["']?)([^\s"'*\]}]++)""")
_HEADING = r"(?m)^#{1,6} .*"
_LINK = re.compile(r"""(?:\]\(|\]: *+|(?:href|to)=["'])#([^\s()"'<>]++)""")
_HUGO = re.compile(r"\A\+\+\+|\{\{[<%]|\A---(?:\r?\n(?!---).*+)*?\n(?:weight|linkTitle):")


class HeadingIds:
    """For one page. It must get all headings, in order."""

    def __init__(self, page: str) -> None:
        links = filter(regex.compile(r"[\w.-]+").fullmatch, map(unquote, _LINK.findall(page)))
        self._linked = {_letters(each): each for each in links}
        self._own, self._counts = set[str](), [Counter[str]() for _ in range(3)]
        # Only HTML works on GitHub, but Hugo leaves it out. Else a page shows what its site knows.
        self._style = ""
        if re.search(_HEADING + r"[^\s\[]\[\[[\w-]++\]\]\s*?$", page):
            self._style = "[[{}]]"
        elif re.search(_HEADING + r"\{#[\w-]++\}\s*?$", page) or _HUGO.search(page):
            self._style = " {{#{}}}"

    def added(self, old: str, new: str, ending: str, is_title: bool) -> str:
        """What to put before the `ending` of a heading whose text was `old`, and is now `new`."""
        if own := _ID.findall(ending):
            self._own.update(own)
            return ""
        ids = list(map(self._unique, _slugs(old), "-_-", self._counts))
        linked = self._linked.get(_letters(ids[0]))
        # A browser shows the top of the page if it finds no id, and that is where the title is.
        if not ids[0] or _slugs(old) == _slugs(new) or (is_title and not linked):
            return ""
        if self._style and not ending:
            return self._style.format(linked or ids[0])
        return " " + "".join(f'<a id="{x}"></a>' for x in dict.fromkeys([*ids, linked]) if x)

    def _unique(self, slug: str, separator: str, counts: Counter[str]) -> str:
        """The second "Example" of a page is example-1."""
        while slug:
            id = f"{slug}{separator}{counts[slug]}" if counts[slug] else slug
            counts[slug] += 1
            if id not in self._own:
                return id
        return ""


def _slugs(text: str) -> tuple[str, str, str]:
    """The ids of "Q & A's": GitHub's and most sites' q--as, MkDocs' q-as, and VitePress's q-a-s."""
    text = text.strip().lower()
    latin = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return (
        regex.sub(r"[^\w -]|\p{Cf}", "", text).replace(" ", "-"),
        re.sub(r"[\s-]+", "-", re.sub(r"[^\w\s-]", "", latin).strip()),
        re.sub(r"^(?=\d)", "_", re.sub(r"[\W_]+", "-", latin).strip("-")),
    )


def _letters(slug: str) -> str:
    return "".join(filter(str.isalnum, slug.lower()))
