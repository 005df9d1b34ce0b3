"""Software strings, in the formats that hold them: JSON, Java properties and Android."""

import json
import random
import re

import javaproperties
import pytest
from babel import Locale
from lxml import etree

from mtrain import InputError
from mtrain.documents.job import Job
from mtrain.languages import LanguagePair

WORDS = {"Open": "Öffnen", "Save as": "Speichern unter", "Exit": "Beenden", "Name": "名称"}


def message(rewrite, source, **options):
    return json.loads(rewrite("json", json.dumps({"key": source}), **options))["key"]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("&Open", "de", "&Öffnen"),
        ("Ope&n...", "de", "Öff&nen..."),
        ("_Save as…", "de", "_Speichern unter…"),
        ("E_xit", "de", "_Beenden"),
        ("Open:", "fr", "Öffnen\xa0:"),
        ("&Name:", "zh", "名称(&N)："),
        (" Open\n\tExit ", "de", " Öffnen\n\tBeenden "),
        ("Open | Exit", "de", "Öffnen | Beenden"),
    ],
)
def test_the_model_sees_no_accelerator_or_closing_sign(rewrite, source, target, expected):
    assert message(rewrite, source, whole=WORDS.get, target=target) == expected


@pytest.mark.parametrize(
    "source",
    ["AT&T", "Cut & paste", "Cut && paste", "Set user_name", "See http://a.org/?b&c", "A_B"],
)
def test_other_signs_are_no_accelerators(rewrite, source):
    message(rewrite, source)
    assert rewrite.seen == [source]


IDENTIFIERS = "x_offset n_jobs Config_file Max_size X_train User_id Offset_x2 g_unlink() _id"


@pytest.mark.parametrize("neighbour", ["Close", "_Close"])
@pytest.mark.parametrize("name", IDENTIFIERS.split())
def test_an_identifier_stays_whole(rewrite, name, neighbour):
    rewrite("json", json.dumps([f"Set {name}", neighbour]))
    assert rewrite.seen == [f"Set {name}", "Close"]


@pytest.mark.parametrize(
    "label", ["_File", "Cu_t", "Pre_ferences", "Cance_l", "Re_name", "Save _as"]
)
def test_an_underscore_is_an_accelerator(rewrite, label):
    assert message(rewrite, label).count("_") == 1
    assert rewrite.seen == [label.replace("_", "")]


@pytest.mark.parametrize("label", ["Output t_ray", "Proper_ties"])
def test_a_doubtful_underscore_is_an_accelerator_beside_a_plain_one(rewrite, label):
    rewrite("properties", f"a={label}")
    assert rewrite.seen == [label]
    rewrite("properties", f"a={label}\nb=_Open")
    assert rewrite.seen == [label.replace("_", ""), "Open"]


def test_an_accelerator_is_not_put_into_an_identifier(rewrite):
    assert (
        message(rewrite, "_Fix x_offset", whole=lambda _: "x_offset ändern") == "x_offset _ändern"
    )


@pytest.mark.parametrize(
    ("format", "source"),
    [
        ("android", "<resources><string>Use _Bool</string></resources>"),
        ("json", '{"@@locale": "en", "a": "Use _Bool"}'),
        ("po", 'msgid ""\nmsgstr "X-Accelerator-Marker: &\\n"\n\nmsgid "Use _Bool"\nmsgstr ""\n'),
    ],
    ids=range(3),
)
def test_a_format_without_underscore_accelerators(rewrite, format, source):
    rewrite(format, source)
    assert rewrite.seen == ["Use _Bool"]


def test_an_accelerator_that_the_model_invents_is_removed(rewrite):
    assert message(rewrite, "Open", whole=lambda _: "Ö&ffnen") == "Öffnen"
    assert message(rewrite, "_Open", whole=lambda _: "打开(_K)") == "打开(_O)"


def test_an_ampersand_beside_an_accelerator_is_doubled(rewrite):
    assert message(rewrite, "&Cut and go", whole=lambda _: "Aus & weg") == "&Aus && weg"


@pytest.mark.parametrize(
    ("source", "expected", "pieces"),
    [
        ("Hi {{ name | upper }} there", "HI {{ name | upper }} THERE", 1),
        ("One file|Some %count% files", "ONE FILE|SOME %count% FILES", 2),
        ("{0} none|]1,Inf[ :count files", "{0} NONE|]1,Inf[ :count FILES", 2),
        ("Note:say yes|no", "NOTE:SAY YES|NO", 2),
    ],
)
def test_bars_and_placeholders_of_frameworks(rewrite, source, expected, pieces):
    assert (message(rewrite, source), len(rewrite.seen)) == (expected, pieces)


def show(text, values, language, count=None):
    """An ICU message as a program shows it."""
    shown, place = "", 0
    while place < len(text):
        if text[place] != "{":
            shown += str(count) if text[place] == "#" and count is not None else text[place]
            place += 1
            continue
        (body,), end = braces(text[place:], 1)
        name, _, rest = body.partition(",")
        kind, _, rest = rest.partition(",")
        value, place = values[name.strip()], place + end
        if not rest:
            shown += str(value)
            continue
        bodies, _ = braces(rest)
        offset = int(found[1]) if (found := re.match(r"\s*offset:(\d+)", rest)) else 0
        for each in bodies:
            rest = rest.replace("{" + each + "}", " ", 1)
        branches = dict(zip(rest.split()[bool(offset) :], bodies, strict=True))
        own = value - offset if "plural" in kind else None
        keys = [value] if own is None else [f"={value}", Locale(language).plural_form(own)]
        shown += show(
            next(branches[x] for x in [*keys, "other"] if x in branches), values, language, own
        )
    return shown


def braces(text, most=None):
    found, depth = [], 0
    for place, each in enumerate(text):
        depth += (each == "{") - (each == "}")
        if each == "{" and depth == 1:
            start = place + 1
        elif each == "}" and not depth:
            found.append(text[start:place])
            if len(found) == most:
                break
    return found, place + 1


def test_each_branch_is_a_whole_sentence_with_the_targets_forms(rewrite):
    source = "You have {n, plural, =0 {no file} one {a file} other {# files}}."
    assert message(rewrite, source, target="ru") == (
        "{n, plural, =0 {YOU HAVE NO FILE.} =1 {YOU HAVE A FILE.} one {YOU HAVE # FILES.} "
        "few {YOU HAVE # FILES.} many {YOU HAVE # FILES.} other {YOU HAVE # FILES.}}"
    )
    assert rewrite.seen == ["You have no file.", "You have a file.", "You have %(n)d files."]
    assert "one {YOU HAVE A FILE.}" in message(rewrite, source)
    assert "one" not in message(rewrite, source, target="zh")
    assert message(rewrite, source, change=str) == source


def test_a_program_shows_the_same_sentences(rewrite):
    generator = random.Random(0)

    def make(names, in_plural=False):
        parts = [generator.choice(["a ", "b {who} ", "c, ", "# d " if in_plural else "e "])]
        while names and generator.random() < 0.7:
            if (name := names.pop()) == "g":
                parts.append(f"{{g, select, f {{{make(names[:])}}} other {{{make(names[:])}}}}}")
            else:
                keys, offset = ["=0", "one", "other"], "offset:1 " * (generator.random() < 0.2)
                branches = " ".join(f"{x} {{{make(names[:], True)}}}" for x in keys)
                parts.append(f"{{{name}, plural, {offset}{branches}}}")
            parts.append(" f")
        return "".join(parts)

    for _ in range(60):
        source = make(generator.sample("nmg", 3))
        translated = message(rewrite, source)
        for _ in range(8):
            values = {x: generator.randint(0, 3) for x in "nm"}
            values |= {"g": generator.choice("fm"), "who": "ANN"}
            assert show(translated, values, "de") == show(source, values, "en").upper(), source


def test_the_model_cannot_write_icu_syntax(rewrite):
    found = message(rewrite, "{n, plural, other {# a {b}}}", whole=lambda x: "# l'%(n)d d'{b} e'")
    assert found == "{n, plural, one {'#' l’# d’{b} e’} other {'#' l’# d’{b} e’}}"


def test_only_the_values_of_json_change(rewrite):
    source = '\ufeff{ "@@locale":"en",\r\n\t"a": "one $t(b)", '
    source += '"@a": {"description": "two"},\r\n"n": [1.50, "six"], "n": null}'
    expected = source.replace('"en"', '"de"').replace("one", "ONE").replace("six", "SIX")
    assert rewrite("json", source) == expected
    source = '{"a": {"message": "one $USER$", "description": "two"}}'
    assert rewrite("json", source) == source.replace("one", "ONE")
    source = '[{"id": "app.two", "defaultMessage": "one", "file": "src/six.js"}]'
    assert rewrite("json", source) == source.replace("one", "ONE")


def test_a_description_is_translated_or_reported(rewrite):
    source = '{"errors": {"message": "one", "description": "two", "id": "six"}}'
    assert rewrite("json", source) == source.replace("one", "ONE").replace("two", "TWO")
    job = Job("_locales/en/messages.json", LanguagePair("en", "de"), (), {})
    remark = job.run(source.encode(), "json").remark
    assert [key.text for key in job.missing] == ["one"]
    assert remark == 'Not translated, as they are notes for translators: 1 "description"'


def test_a_text_has_its_keys_as_context(monkeypatch):
    contexts = []
    monkeypatch.setattr(Job, "has_approved", lambda _, text, key: contexts.append((text, key)))
    for source in [b'{"a": {"b": ["x", {"c": "y"}], "d": "z"}}', b'{"e": {"message": "w"}}']:
        Job("in", LanguagePair("en", "de"), (), {}).run(source, "json")
    assert dict(contexts) == {"x": "a.b[0]", "y": "a.b[1].c", "z": "a.d", "w": "e"}


def test_properties_are_read_as_javaproperties_reads_them(rewrite):
    generator = random.Random(0)
    signs = [
        "x",
        "ab",
        " ",
        "=",
        ":1",
        "\\\\",
        "\\\n",
        "\\\r\n ",
        "\n",
        "\r",
        "\n#",
        "\\ ",
        "\\u0078",
    ]
    for _ in range(300):
        source = "".join(generator.choices(signs, k=12)) + generator.choice(["", "\\"])
        expected = [
            (key, x.upper()) for key, x in javaproperties.loads(source, object_pairs_hook=list)
        ]
        found = javaproperties.loads(rewrite("properties", source), object_pairs_hook=list)
        assert found == expected, source


def test_random_json_and_properties(rewrite, hostile):
    generator = random.Random(0)

    def text():
        return "".join(generator.choices(["x", "ab", " ", "é", '"', "\\", "\n", "=", "😀"], k=6))

    def tree(depth):
        if not depth:
            return generator.choice([text(), text(), 1, None])
        return generator.choice([[tree(depth - 1)] * 2, {text(): tree(depth - 1) for _ in "ab"}])

    def changed(value):
        if isinstance(value, dict):
            return {key: changed(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(changed, value))
        return hostile(value) if isinstance(value, str) else value

    for _ in range(100):
        value, is_ascii = tree(generator.randint(0, 3)), generator.random() < 0.5
        source = json.dumps(value, ensure_ascii=is_ascii, indent=generator.choice([None, 1]))
        assert rewrite("json", source, str) == source
        found = re.sub(r"¦|\\u00a6", "|", rewrite("json", source, hostile))
        assert json.loads(found) == changed(value)
        value = {text(): text() for _ in range(3)}
        source = javaproperties.dumps(value, comments="x", timestamp=False, ensure_ascii=is_ascii)
        assert rewrite("properties", source, str) == source
        assert javaproperties.loads(rewrite("properties", source, hostile)) == changed(value)


def test_properties_keep_their_layout(rewrite):
    source = "# one\r\n a.b : two \\\r\n   six\r\nc=it''s {0}\r\nd ten"
    found = rewrite("properties", source, lambda text: text.upper().replace("W", "Ü"))
    assert found == "# one\r\n a.b : T\\u00dcO SIX\r\nc=IT''S {0}\r\nd TEN"
    assert "it's {0}" in rewrite.seen


@pytest.mark.parametrize("key", ["a\xa0b=", "a\\\r  b=", "a \\\n = ", "a = \\\n  "])
def test_a_key_stays_however_it_is_spelt(rewrite, key):
    assert rewrite("properties", f"{key}one two") == f"{key}ONE TWO"


ANDROID = """<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
  <!-- one -->
  <string name="a" translatable="false">one</string>
  <string name="b">it\\'s <b>two</b> <xliff:g id="c">six</xliff:g>\\nten %1$s</string>
  <string name="c">"  one "</string>
  <string name="d"><![CDATA[<i>two</i> six]]></string>
  <string-array name="e"><item>@string/b</item><item>\\@ten</item></string-array>
  <plurals name="f">
    <item quantity="one">a file</item>
    <item quantity="other">%d files</item>
  </plurals>
</resources>"""


def test_android(rewrite):
    expected = ANDROID.replace('  <string name="a" translatable="false">one</string>\n', "")
    assert rewrite("android", ANDROID, str) == expected
    for old, new in [
        ("it\\'s <b>two", "IT\\'S <b>TWO"),
        ("nten", "nTEN"),
        ('"  one "', "\\u0020\\u0020ONE\\u0020"),
        ("two</i> six", "TWO</i> SIX"),
        ("@ten", "@TEN"),
        ("a file", "A FILE"),
        ("files", "FILES"),
    ]:
        expected = expected.replace(old, new)
    assert rewrite("android", ANDROID) == expected
    for language, forms in {"zh": "other", "pl": "one few many other"}.items():
        items = etree.fromstring(rewrite("android", ANDROID, target=language)).find("plurals")
        assert [item.get("quantity") for item in items] == forms.split()
        assert items[-1].text == "%d FILES"


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("One file", "%d files", "%d FILE"),
        (r"One file isn\'t here", r"%d files aren\'t here", r"%d FILE ISN\'T HERE"),
        ("One file in %2$s", "%1$d files in %2$s", "%1$d FILE IN %2$s"),
        ("%d file", "%d files", "%d FILE"),
        ("Delete the file", "Delete the files", "DELETE THE FILE"),
    ],
)
def test_androids_french_singular_is_true_for_zero(rewrite, one, other, expected):
    source = ANDROID.replace("a file", one).replace("%d files", other)
    plurals = etree.fromstring(rewrite("android", source, target="fr")).find("plurals")
    assert plurals.find("item[@quantity='one']").text == expected


def test_androids_singular_gets_the_markup_of_the_plural(rewrite):
    other = '<b><xliff:g id="n">%d</xliff:g> {}</b>'
    source = ANDROID.replace("a file", "One file").replace("%d files", other.format("files"))
    written = rewrite("android", source, target="fr")
    assert f'"one">{other.format("FILE")}<' in written
    assert f'"other">{other.format("FILES")}<' in written


def test_android_without_its_quotes(rewrite):
    source = """<resources xmlns:xliff="urn:x">
      <string name="a">"Eat at <xliff:g id='b'>Joe's</xliff:g> now"</string>
      <item type="string" name="c">Since %1$tH:%1$tM</item>
      <item type="id" name="d">some</item>
    </resources>"""
    expected = source.replace('"Eat at', "EAT AT").replace('now"', "NOW").replace("'s", "\\'s")
    assert rewrite("android", source) == expected.replace("Since", "SINCE")


def test_a_styled_name_is_no_reference(rewrite):
    source = "<resources><string><b>@%s</b> one</string></resources>"
    assert rewrite("android", source) == source.replace("one", "ONE")


def test_random_android_strings(rewrite, hostile):
    generator = random.Random(0)
    for _ in range(100):
        words = generator.choices(["x", "ab", "<b>x</b>", "&amp;", "\\'", "<u><i>c</i> x</u>"], k=5)
        source = f"<resources><string name='a'>{' '.join(words)}</string></resources>"
        assert rewrite("android", source, str) == source
        old, new = map(etree.fromstring, [source, rewrite("android", source, hostile)])
        assert [each.tag for each in new.iter()] == [each.tag for each in old.iter()]
        texts = ["".join(each.itertext()) for each in (old, new)]
        assert not re.search("['\"]", re.sub(r"\\.", "", texts[1]))
        assert re.sub(r"\\(.)", r"\1", texts[1]) == hostile(texts[0].replace("\\", ""))


@pytest.mark.parametrize(
    ("format", "source", "message"),
    [
        ("json", '{"a": "b",\n"c"}', "line 2: not valid JSON"),
        ("json", "\n" + "[" * 100_000, "line 2: nested more than 256"),
        ("json", '\n["{n, plural, one {a} other b}"]', "line 2: not a valid ICU"),
        ("json", json.dumps("{n, plural, other {" * 17 + "a" + "}}" * 17), "line 1: .* 16 levels"),
        ("json", '["\\ud800 a"]', "line 1: .* surrogate"),
        ("properties", "a=b\nc=\\u12", "line 2: .* not an escape"),
        ("properties", b"a=b\nc=\xe4", "line 2: not UTF-8"),
        ("android", "<resources>\n<string>a & b</string>", "line 2: not valid XML"),
        ("android", "<layout/>", "line 1: not Android's strings"),
        ("android", '<!DOCTYPE a [\n<!ENTITY b "c">]><resources/>', "line 2: .* XML entity"),
        ("android", "<resources>" + "<a>" * 100_000, "line 1: nested more than 256"),
    ],
    ids=range(11),
)
def test_malformed_files(rewrite, format, source, message):
    with pytest.raises(InputError, match=f"^in, {message}"):
        rewrite(format, source)
    assert not rewrite.seen
