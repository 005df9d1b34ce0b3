import base64
import itertools
import random
import re

import numpy as np
import pytest

from mtrain import Translator
from mtrain.copying.additions import without_invented
from mtrain.copying.placeholders import IN_OTHER_FORMAT, IN_PERCENT_FORMAT, IN_PROSE, mask
from mtrain.copying.placement import divide
from mtrain.copying.protection import protect
from mtrain.copying.slots import Slot, reinsert

KEPT = ["{name}", "{}", "{0:>5.2f}", "{{ user.name }}", "{% if a %}", "${HOME}", "%s", "%(n)d"]
KEPT += ["%1$s", "%-5.2f", "%lu", "%%", "%1", "<br/>", "<a href='x>y'  b=\"c\">", "</a>", "<0>"]
KEPT += ["&amp;", "<!-- a b -->", "https://a.org/b_(c)?d=1&e=%20#f", "www.a.org", "a.b+c@d-e.org"]
KEPT += ["{{{raw}}}", "<%= name %>"]
KEPT += ["http://%(domain)s%(url)s", "{n, plural, one {# dog} other {# dogs}}", "\ufffc"]
DATA = ["c0ffee" * 20, "data:image/png;base64," + "iV+/" * 30 + "=="]


@pytest.mark.parametrize("around", ["one {} two", "{}", "(see {}).", "看{}，好", "看{}了"])
def test_a_placeholder_is_found_whole(around):
    for each in KEPT + DATA:
        assert IN_PROSE.findall(around.format(each)) == [each]


def test_prose_has_none():
    assert not IN_PROSE.findall(
        "50% off, 10%off, 5%-ig, 50 %ige, 100 % sure; a < b > c, x<3 & y; @home {"
    )


def test_in_a_format_string_every_sign_counts():
    assert IN_PERCENT_FORMAT.findall("50% d, %Y, %Zu, 5%dpx %") == ["% d", "%Y", "%Zu", "%d", "%"]
    assert IN_OTHER_FORMAT.findall("50% off {{ {0} $user") == ["{", "{", "{0}", "$user"]
    dialects = ["%1$'*10s", "%<b>5.2f", "%<", "%>", "%0:s", "%|3$+5|", "%1%"]
    assert IN_PERCENT_FORMAT.findall(" a ".join(dialects)) == dialects
    assert IN_OTHER_FORMAT.findall("5%2 ~A '{'x'}'") == ["%2", "~A", "'{'", "'}'"]


def test_encoded_data_is_copied_in_one_piece(translator):
    data = base64.b64encode(random.Random(0).randbytes(15_000)).decode()
    alone, in_a_sentence = translator.translate([data, f"one {data} two"])
    assert alone == data
    assert in_a_sentence.count(data) == 1 and len(in_a_sentence) < len(data) + 50


def test_a_term_keeps_its_full_stop_beside_a_placeholder(translator):
    options = {"glossary": {"two": "Nr."}, "keep_placeholders": True}
    assert all(
        "Nr." in each for each in translator.translate(["two {x}", "<b>one two</b>"], **options)
    )


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_placeholders_stand_where_they_belong(cli, model_without_tokens, engine):
    expected = {
        "one {name} two three.": "eins {name} zwei drei.",
        "%s five <b>six one</b> two %d.": "%s fünf <b>sechs eins</b> zwei %d.",
        'nine "%(title)s" four (%d/%d) ten.': 'neun "%(title)s" vier (%d/%d) zehn.',
        "<p>one.</p><p><i>two</i> six.</p>": "<p>eins.</p><p><i>zwei</i> sechs.</p>",
        "one {a}. {b} two https://a.org/b.": "eins {a}. {b} zwei https://a.org/b.",
        "{a}: %s, <br/>!": "{a}: %s, <br/>!",
        "%d / 100 <a\u2028b>": "%d / 100 <a b>",
        "one `%s' two <a@b.org> six {n}.txt ten.": "eins `%s' zwei <a@b.org> sechs {n}.txt zehn.",
        "one. 😀": "eins. 😀",
        "... 123": "... 123",
        "": "",
    }
    options = ["--keep-placeholders", "--split-sentences", "--engine", engine]
    result = cli("translate", "--ckpt", model_without_tokens, *options, *expected)
    assert (result.out.splitlines(), result.err) == (list(expected.values()), "")


@pytest.mark.parametrize(
    "options", [{"n_best": 2}, {"n_best": 2, "sample": True, "temperature": 3, "max_length": 12}]
)
@pytest.mark.parametrize("model", ["numbers_model", "model_without_tokens"])
def test_each_comes_out_once_and_in_order_whatever_the_model_writes(request, model, options):
    translator = Translator.load(request.getfixturevalue(model))
    generator, words = random.Random(0), ["one", "two.", "Wörd", "中文", "six,", "-"]
    rows = [generator.choices(KEPT + words * 5, k=size) for size in [*range(1, 12)] * 5 + [300]]
    found = translator.translate(map(" ".join, rows), keep_placeholders=True, **options)
    for row, alternatives in zip(rows, found, strict=True):
        kept = [each for each in row if each in KEPT]
        for text, _ in alternatives:
            assert re.search(".*".join(map(re.escape, kept)), text), (row, text)
            # Next to a token, random bytes can make one address or tag out of several.
            if model == "model_without_tokens" or "sample" not in options:
                assert len(IN_PROSE.findall(text)) == len(kept), (row, text)


@pytest.mark.parametrize(
    ("source", "written", "in_prose", "in_c_format"),
    [
        ("It is 50% off.", "Palto %50 indirimli.", None, "Palto %%50 indirimli."),
        ("Five percent.", "%5'i ve %2,5.", None, "%%5'i ve %%2,5."),
        ("A 50 percent cut.", "%50lik bir indirim.", None, "%%50lik bir indirim."),
        ("A half.", "Eine 50 %ige Lösung.", None, "Eine 50 %%ige Lösung."),
        ("A half.", "50 % der, 5%.", None, "50 %% der, 5%%."),
        ("Under five.", "Es sind < 5.", None, "Es sind < 5."),
        ("A file.", "Die %s 5 %d %1$s %5d %% {a} <b> Datei.", "Die 5 Datei.", "Die 5 Datei."),
    ],
)
def test_only_invented_placeholders_are_removed(source, written, in_prose, in_c_format):
    for markup, expected in [(IN_PROSE, in_prose or written), (IN_PERCENT_FORMAT, in_c_format)]:
        assert without_invented(written, protect(mask(source, markup), None)) == expected


def test_a_percentage_stays_beside_qts_placeholders_and_a_second_one_goes():
    source = protect(mask("%1 is 50% off."), None).with_slots()
    assert without_invented("%1 %50 indirimli.", source).strip() == "%50 indirimli."


def test_many_placeholders_after_an_open_quote_are_one_group():
    source = protect(mask('("' + "{a}" * 200 + " one"), None).with_slots()
    assert (source.text, [slot.text for slot in source.slots]) == ('(" one', ["{a}" * 200])


def test_a_line_without_placeholders_is_translated_as_ever(translator):
    lines = ["one two.", "50% six"]
    assert translator.translate(lines, keep_placeholders=True) == translator.translate(lines)


@pytest.mark.parametrize(
    ("pieces", "slot", "expected"),
    [
        (["你好", "朋友"], ("{a}", " ", " "), "你好{a}朋友"),
        (["访问", "吧"], ("http://a.org/", " ", " "), "访问 http://a.org/ 吧"),
        (["Hello", " there"], ("{a}", "好", "朋"), "Hello {a} there"),
        (["Hello", " there"], ("<b>", "好", "朋"), "Hello <b>there"),
        (["Hello", " there"], ("</b>", "好", "朋"), "Hello</b> there"),
        (["Hallo", " du"], ("{a}", " ", ","), "Hallo {a} du"),
        (["Hallo", ", du"], ("{a}", " ", " "), "Hallo {a}, du"),
    ],
)
def test_blanks_follow_the_target_language(pieces, slot, expected):
    assert reinsert(pieces, [Slot(slot[0], 0, *slot[1:], [slot[0]])]) == expected


@pytest.mark.parametrize("seed", range(20))
def test_dividing_equals_trying_every_way(seed):
    evidence = np.random.default_rng(seed).normal(size=(2 + seed % 4, 1 + seed % 7))
    (stretches, count), costs = evidence.shape, 100 * (evidence.max(axis=1) > 0)

    def worth(cuts):
        runs = zip(evidence, costs, itertools.pairwise([0, *cuts, count]), strict=True)
        return sum(row[a:b].sum() - cost * (a == b) for row, cost, (a, b) in runs)

    found = divide(evidence, costs)
    ways = itertools.combinations_with_replacement(range(count + 1), stretches - 1)
    assert [worth(found.cuts), found.total] == pytest.approx([max(map(worth, ways))] * 2)


def test_a_model_that_reads_placeholders_as_they_are_may_not_add_a_brace():
    source = protect(mask("Press {{key}} now"), None).as_written()
    assert without_invented("Nun {{key}}} drücken", source) == "Nun {{key}} drücken"
