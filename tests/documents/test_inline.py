import random
import re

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
        ("((a) b) c", ["<g1><g2>a</g2> b</g1> c"], "((A) B) C"),
        ("(= a) b", ["<g1>{#2} a</g1> b"], "(= A) B"),
        ("(a)(B)", ["<g1>a</g1><g2>B</g2>"], "(A)(B)"),
        ("a ^(b)^ c", ["a <g1>b</g1> c"], "A ^(B)^ C"),
        ("a ^(b) c^ d", ["a <x1/><g2>b</g2> c<x3/> d"], "A ^(B) C^ D"),
        ("type (=) now", ["type {#1} now"], "TYPE (=) NOW"),
        ("(one/two) three", ["one", "two</g1> three"], "(ONE/TWO) THREE"),
        ("a <g1> (b)", ["a <g1> <g2>b</g2>"], "A <g1> (B)"),
    ],
)
def test_what_the_model_sees(source, seen, result):
    def shout(text):
        return text.upper().replace("<G", "<g").replace("/G", "/g").replace("<X", "<x")

    assert run(source, shout) == (seen, result)


def test_no_translation_can_lose_a_code():
    generator = random.Random(0)

    def scramble(text):
        words = text.replace("<", " <").replace(">", "> ").split()
        return " ".join(generator.choices(words, k=generator.randint(1, 8)))

    for _ in range(500):
        source = "".join(generator.choices("abC  ()^=/", k=generator.randint(0, 25)))
        assert run(source, str)[1] == source
        found = run(source, scramble)[1]
        assert sorted(x for x in found if x in KINDS) == sorted(x for x in source if x in KINDS)


def test_in_no_order_do_codes_that_belong_together_pass_each_other():
    """The pairs may overlap, as a link and a bold stretch do in Word."""
    generator, moved = random.Random(0), 0

    def rotate(text, line):
        words = re.findall(r"<[^>]*>|\{[^}]*\}|\w", text)
        start, middle, end = sorted(generator.choices(range(len(words) + 1), k=3))
        return "".join(words[:start] + words[middle:end] + words[start:middle] + words[end:])

    def among(pieces, wanted):
        return [each for each in pieces if isinstance(each, Code) and wanted(each)]

    for _ in range(3000):
        pieces = [InlineText("A")] * 5 + [Code(CodeKind.VALUE, "=")]
        pieces += [Code(CodeKind.VALUE, f"%{n}", keeps_order=True) for n in range(2)]
        generator.shuffle(pieces)
        for name in generator.sample("abcm", 3):
            kinds = [CodeKind.MARK] * 2 if name == "m" else [CodeKind.OPEN, CodeKind.CLOSE]
            start, end = sorted(generator.choices(range(len(pieces) + 1), k=2))
            pieces.insert(end, Code(kinds[1], "end", name=name))
            pieces.insert(start, Code(kinds[0], "start", name=name))
        found = translate_inline(pieces, rotate)
        moved += among(found, bool) != among(pieces, bool)
        for wanted in [lambda x: x.keeps_order, *(lambda x, n=n: x.name == n for n in "abcm")]:
            assert among(found, wanted) == among(pieces, wanted)
    assert moved > 50


def test_spaces_that_the_model_puts_inside_a_pair_go_outside():
    assert run("a (b) c", lambda _: "A<g1> B </g1> C")[1] == "A (B) C"
