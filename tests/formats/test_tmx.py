from pathlib import Path

import pytest

from mtrain import files


def tmx(*units, before=""):
    """Each unit is a list of tags and segments."""
    variants = [
        "".join(
            f'<tuv xml:lang="{tag}"><note>no</note><seg>{text}</seg></tuv>' for tag, text in unit
        )
        for unit in units
    ]
    body = "".join(f"<tu>\n{each}</tu>\n" for each in variants)
    return f"{before}<tmx><header/><body>\n{body}</body></tmx>"


DOG = [("en", "dog"), ("de", "Hund")]


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('A <bpt i="1">&lt;b></bpt>big<ept i="1">&lt;/b></ept> dog', "A big dog"),
        ('<it pos="begin">{\\i </it>un<hi>believ<hi>ab</hi></hi>le', "unbelievable"),
        ('See <ph>&lt;img alt="<sub>a dog</sub>"></ph> here<ph>1</ph>.', "See here."),
        ("One.<ph>&lt;br/></ph><ut>\\par</ut>Two", "One. Two"),
        ("你好，<ph>&lt;br/></ph>世界", "你好，世界"),
        ("a<!-- not this -->b<?nor this?> <![CDATA[<c>]]> &lt;d&gt;", "ab <c> <d>"),
    ],
)
def test_inline_codes_go_and_marked_words_stay(pairs, segment, text):
    assert pairs("a.tmx", tmx([("en", segment), ("de", "x")])) == [(text, "x")]


def test_a_unit_that_lacks_a_language_is_a_row_with_an_empty_side(pairs):
    units = [[("fr", "chien"), *DOG], [("en", "cat"), ("fr", "chat")], [("fr", "oui")], []]
    assert pairs("a.tmx", tmx(*units)) == [("dog", "Hund"), ("cat", ""), ("", ""), ("", "")]


def test_a_language_that_comes_twice_gives_two_rows(pairs):
    found = pairs("a.tmx", tmx([*DOG, ("DE", "Köter"), ("en", "hound")]))
    assert found == [("dog", "Hund"), ("dog", "Köter"), ("hound", "Hund")]


def test_regional_variants(pairs, refusal):
    german, austrian = ("de-DE", "Januar"), ("de-AT", "Jänner")
    apart = tmx([("en", "January"), german], [("en", "January"), austrian])
    assert pairs("a.tmx", apart) == [("January", "Januar"), ("January", "Jänner")]
    assert pairs("a.tmx", languages="en de-AT") == [("January", ""), ("January", "Jänner")]
    message = refusal("a.tmx", tmx([("en", "January"), german, austrian]))
    assert "line 2" in message and "`{path: a.tmx, columns: [en, de-DE]}`" in message
    assert pairs("a.tmx", columns=["en", "DE_at"]) == [("January", "Jänner")]
    assert pairs("a.tmx", languages="de-AT de-DE") == [("Jänner", "Januar")]


def test_one_chinese_script_is_not_taken_for_the_other(pairs, refusal):
    both = tmx([("en", "dragon"), ("zh-TW", "龍"), ("zh-CN", "龙")])
    assert pairs("a.tmx", both, "zh_Hans en") == [("龙", "dragon")]
    assert pairs("a.tmx", both, "zh-Hant en") == [("龍", "dragon")]
    message = refusal("a.tmx", tmx([("en", "dragon"), ("zh-TW", "龍")]), "en zh-Hans")
    assert "no unit with both en and zh-Hans; its languages are en, zh-TW" in message


def test_lines_are_right_far_into_a_file(rows):
    found = rows("a.tmx", tmx(DOG, DOG, before="\n" * 70_000))
    assert [row.line for row in found] == [70_002, 70_004]


def test_an_encoding_is_the_declared_one_unless_the_config_names_another(pairs, refusal):
    text = tmx([("en", "big"), ("de", "groß")], before='<?xml version="1.0" encoding="UTF-16"?>')
    assert pairs("a.tmx", text.encode("utf-16")) == [("big", "groß")]
    assert pairs("a.tmx", text.encode("cp1252"), encoding="cp1252") == [("big", "groß")]
    undeclared = tmx([("en", "big"), ("de", "groß")]).encode("cp1252")
    assert "{path: a.tmx, encoding: ITS_ENCODING}" in refusal("a.tmx", undeclared)


def test_a_dtd_is_never_loaded_and_entities_of_the_file_itself_work(pairs):
    Path("tmx14.dtd").write_text("this is no DTD")
    doctype = '<!DOCTYPE tmx SYSTEM "tmx14.dtd" [<!ENTITY it "dog">]>'
    assert pairs("a.tmx", tmx([("en", "&it;"), ("de", "Hund")], before=doctype)) == [
        ("dog", "Hund")
    ]


LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    "doctype",
    [
        '[<!ENTITY e9 SYSTEM "private.txt">]',
        '[<!ENTITY % more SYSTEM "private.dtd"> %more;]',
        'SYSTEM "private.dtd"',
        pytest.param(f"[{LAUGHS}]", id="multiplying"),
    ],
)
def test_entities_read_no_file_and_do_not_multiply(refusal, doctype):
    Path("private.txt").write_text("secret")
    Path("private.dtd").write_text('<!ENTITY e9 "secret">')
    message = refusal("a.tmx", tmx([("en", "&e9;"), DOG[1]], before=f"<!DOCTYPE tmx {doctype}>"))
    assert "Write out its entities" in message and "secret" not in message


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tmx", tmx(DOG, [("en", "cats & dogs")]), "a.tmx, line 5: not valid XML"),
        ("a.tmx", tmx(DOG, DOG)[:-20], "a.tmx, line 5: not valid XML"),
        ("a.tmx", tmx([("en", "\0" * 512)]), "a.tmx, line 3: not valid XML"),
        ("a.tmx", "", "a.tmx, line 1: not valid XML"),
        ("a.tmx", tmx([("en", "<hi>" * 300 + "</hi>" * 300)]), "line 3: not valid XML"),
        ("a.tmx", "<xliff/>", "is not TMX: it starts with <xliff>"),
    ],
    ids=["ampersand", "cut off", "zeroed", "empty", "deep", "other format"],
)
def test_bad_files(refusal, name, text, message):
    assert message in refusal(name, text)


def test_the_limit_on_a_unit(refusal, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 100)
    monkeypatch.setattr("mtrain.formats.xml_units.MAX_UNIT_BYTES", 1000)
    message = refusal("a.tmx", tmx(DOG, [("en", "<ph/>" * 1000)]))
    assert "line 2: no <tu> ends in the 1,000 bytes" in message


@pytest.mark.parametrize("control", ["\v", "\0", "\x1f", "&#xB;", "&#x001f;", "&#1;", "&#xFFFF;"])
@pytest.mark.parametrize(
    ("declared", "encoding"),
    [
        ("utf-8", "utf-8-sig"),
        ("UTF-16", "utf-16"),
        ("UTF-16", "utf-16-be"),
        ("UTF-32", "utf-32"),
        ("Shift_JIS", "shift_jis"),
        ("ISO-2022-JP", "iso2022_jp"),
    ],
)
def test_a_control_character_is_a_space(pairs, control, declared, encoding):
    unit = [("en", f"One.{control}Two &amp; &#10;&#x31;"), ("ja", f"下{control}表")]
    text = tmx(unit, before=f'<?xml version="1.0" encoding="{declared}"?>')
    assert pairs("a.tmx", text.encode(encoding), "en ja") == [("One. Two & 1", "下 表")]


@pytest.mark.parametrize("size", [1, 2, 3, 7, 1000])
def test_a_reference_in_cdata_is_text_wherever_the_chunks_end(pairs, monkeypatch, size):
    monkeypatch.setattr(files, "CHUNK_BYTES", size)
    unit = [("en", "a&#11;b<![CDATA[&#11;]]]>&#11;c"), ("de", "ä\uffffö")]
    assert pairs("a.tmx", tmx(unit, before=" " * 300)) == [("a b&#11;] c", "ä ö")]
