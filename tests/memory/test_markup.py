"""A match is found in any notation, and gets the codes of the new source."""

import random
from itertools import count

import pytest

from mtrain.memory.markup import without_added_pairs
from tests.memory.test_store import memory_of

# English with Thai, Zulu, Wixarika, Sorbian and Japanese: the words, and what stands between them
LANGUAGES = [
    (["เปิด", "แฟ้ม", "บันทึก", "หน้าต่าง"], ""),
    (["vula", "ifayela", "londoloza", "iwindi"], " "),
    (["'+kitame", "xapa", "tsi+kitsi", "ha+"], " "),
    (["wočinić", "dataju", "składować", "wokno"], " "),
    (["開く", "ファイル", "保存", "窓"], ""),
]
# How each notation writes a pair and a value, with a number that makes them differ
NOTATIONS = {
    "markdown": (["**{w}**", "[{w}](/to/{n})"], ["`code {n}`", "![a](p{n}.png)"]),
    "html": (["<b>{w}</b>", '<a href="{n}">{w}</a>'], ["<code>c{n}</code>", "{{{{v{n}}}}}"]),
    "document": (["<g{n}>{w}</g{n}>"] * 2, ["{{#{n}}}"] * 2),
    "weblate": (["[X{n}X]{w}[X{n}0X]"] * 2, ["[X{n}X]"] * 2),
}


def written(notation, words, order, gap, first):
    """The words 0 and 1 are marked, and 2 and 3 have a value behind them."""
    pairs, values = NOTATIONS[notation]
    forms = [*pairs, *(f"{{w}}{gap}{each}" for each in values)]
    parts = [form.format(w=word, n=n) for form, word, n in zip(forms, words, count(first))]
    return f"{gap}-{gap}".join(parts[n] for n in order) + "."


@pytest.mark.parametrize("seed", range(3))
def test_any_notation_finds_any_other_and_gets_its_own_codes(seed):
    draw, english = random.Random(seed), ["open", "file", "save", "window"]
    cases = [(old, new) for old in ("markdown", "html") for new in ("document", "weblate", old)]
    for old, new in [*cases, *(("document", each) for each in NOTATIONS)]:
        for words, gap in LANGUAGES:
            ours = draw.sample(range(4), draw.randint(2, 4))
            theirs = draw.sample(ours, len(ours))
            entry = written(old, english, ours, " ", 1), written(old, words, theirs, gap, 1)
            match = memory_of(entry).reusable(written(new, english, ours, " ", 5))
            assert match.reusable == written(new, words, theirs, gap, 5)
            assert match.is_approved == (old != new or old == "document")


@pytest.mark.parametrize(
    ("old", "translation", "new", "expected"),
    [
        ("See [it](/a).", "Sieh [es](/de/a).", "See [it](/a).", "Sieh [es](/de/a)."),
        ("See [it](/a).", "Sieh [es](/de/a).", "See [it](/b).", "Sieh [es](/b)."),
        ("See [it](/a).", "Sieh [es](/de/a).", "See <g1>it</g1>.", "Sieh <g1>es</g1>."),
        ("See **it** 1", "[Sieh](/x) **es** 1", "See **it** 2", "Sieh **es** 2"),
        ("**Stop**", "**Halt**", "Stop", "Halt"),
        ("Stop", "Halt", "<b>Stop</b>", "<b>Halt</b>"),
        ("<b>Stop</b>", "<b>Halt</b>", "[X0X]Stop[X7X]", "[X0X]Halt[X7X]"),
        ("Use **[it](/a)** so", "So **[es](/a)**", "Use <g1>it</g1> so", "So <g1>es</g1>"),
        ("Run `it` so", "So `es`", "Run [X4X]it[X7X] so", "So [X4X]es[X7X]"),
        ("<b>Tip: </b>go", "<b>Tipp: </b>geh", "<g1>Tip:</g1> go", "<g1>Tipp:</g1> geh"),
        ("Cut &amp; go", "Los &amp; weg", "Cut & go", "Los & weg"),
        ("Add %s: go", "%s&nbsp;: va", "Add [X4X]: go", "[X4X]&nbsp;: va"),
        ("Open *.a or *.b 1", "*.a, *.b 1", "Open *.a or *.b 2", "*.a, *.b 2"),
        ("Hi {a}", "{a}, Leser*in, Autor*in", "Hi {#1}", "{#1}, Leser*in, Autor*in"),
        # The translation has no clear place for a code, or has one of its own:
        ("See **it** now", "Sieh es jetzt", "See <g1>it</g1> now", None),
        ("See [it](/a)", "[Sieh](/b) [es](/c)", "See <g1>it</g1>", None),
        ("Run `a` now", "Nun `b`", "Run {#1} now", None),
        ("Run `a` now", "Nun `a` `rm`", "Run `b` now", None),
        ("Page 1", "Seite 1 https://a.example", "Page 2", None),
        ("Cut &amp; go", "&lt;script&gt;", "Cut & go", None),
        ("%s in %d", "%2$d hat %1$s", "[X0X] in [X6X]", None),
        ("{a} in {b}", "{b} hat {a}", "{%1} in {%2}", None),
        ("Use {a}{b} so", "{a} und {b}", "Use {#1} so", None),
        ("Cut & go", "Los & weg", "Cut &amp; go", None),
    ],
)
def test_a_match_has_the_codes_of_the_new_source_and_no_others(old, translation, new, expected):
    match = memory_of((old, translation)).reusable(new)
    assert (match and match.reusable) == expected


def test_the_model_is_not_shown_a_link_that_the_source_lacks():
    assert without_added_pairs("[a](/x) **b** <i>c</i> 2*3", "**d** e") == "a **b** c 2*3"
