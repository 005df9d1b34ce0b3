import random

import pytest

from mtrain.documents.inline import Code, CodeKind, InlineText, spell, translate_inline

KINDS = {
    "(": CodeKind.OPEN,
    ")": CodeKind.CLOSE,
    "^": CodeKind.MARK,
    "=": CodeKind.VALUE,
    "/": CodeKind.BREAK,
}


def run(source, translate):
    seen = []
    pieces = [Code(KINDS[x], x) if x in KINDS else InlineText(x, x) for x in source]
    found = translate_inline(pieces, lambda text, line: seen.append(text) or translate(text))
    return seen, spell(found, str)


@pytest.mark.parametrize(
    ("source", "seen", "result"),
    [
        ("a (red) bike", ["a <g1>red</g1> bike"], "A (RED) BIKE"),
        (" ^((all of it)) ", ["all of it"], " ^((ALL OF IT)) "),
        ("a( red )bike", ["a <g1>red</g1> bike"], "A (RED) BIKE"),
        ("(T)he un(believ)able", ["<g1>The</g1> <g2>unbelievable</g2>"], "(THE) (UNBELIEVABLE)"),
        ("spl^it word", ["split<x1/> word"], "SPLIT^ WORD"),
        ("type (=) now", ["type {#1} now"], "TYPE (=) NOW"),
        ("(one/two) three", ["one", "two</g1> three"], "(ONE/TWO) THREE"),
        ("a <g1> (b)", ["a <g1> <g2>b</g2>"], "A <g1> (B)"),
    ],
)
def test_what_the_model_sees(source, seen, result):
    def shout(text):
        return text.upper().replace("<G", "<g").replace("/G", "/g").replace("<X", "<x")

    assert run(source, shout) == (seen, result)


def test_no_translation_can_lose_or_reorder_a_code():
    generator = random.Random(0)

    def scramble(text):
        words = text.replace("<", " <").replace(">", "> ").split()
        return " ".join(generator.choices(words, k=generator.randint(1, 8)))

    for _ in range(500):
        source = "".join(generator.choices("abC  ()^=/", k=generator.randint(0, 25)))
        assert run(source, str)[1] == source
        found = run(source, scramble)[1]
        assert [x for x in found if x in KINDS] == [x for x in source if x in KINDS]


def test_spaces_that_the_model_puts_inside_a_pair_go_outside():
    assert run("a (b) c", lambda _: "A<g1> B </g1> C")[1] == "A (B) C"
