import random
import zlib

import pytest
from lxml import etree

from mtrain import InputError

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def version_1(units, languages='source-language="en" target-language="de"'):
    return f'<xliff version="1.2"><file {languages}><body>{units}</body></file></xliff>'


def version_2(units):
    return f'<xliff version="2.0" srcLang="en" trgLang="de"><file id="f">{units}</file></xliff>'


@pytest.mark.parametrize(
    "unit",
    [
        "<trans-unit><source>one</source><target>eins</target></trans-unit>",
        "<trans-unit><source>one</source><target>one</target></trans-unit>",
        '<trans-unit><source>one</source><target state="new">ein</target></trans-unit>',
        '<trans-unit><source>one</source><target state="final"/></trans-unit>',
        '<trans-unit><source><x id="1"/></source><target><x id="1"/></target></trans-unit>',
        '<trans-unit approved="yes"><source>one</source></trans-unit>',
        '<trans-unit xmlns:mq="a" mq:locked="locked"><source>one</source></trans-unit>',
        '<group translate="no"><trans-unit><source>one</source></trans-unit></group>',
    ],
)
def test_what_is_finished_or_locked_stays(rewrite, unit):
    assert rewrite("xliff", version_1(unit)) == version_1(unit)


@pytest.mark.parametrize(
    "target", ["", "\r\n <target/>", '\r\n <target state="new">a &lt; b</target>']
)
def test_a_target_is_marked_for_review(rewrite, target):
    unit = "<trans-unit id='1'>\r\n <source>a &lt; b</source>{}\r\n <note>c</note></trans-unit>"
    found = rewrite("xliff", version_1(unit.format(target), 'source-language="en"'))
    assert found == version_1(unit.format(f"\r\n <target {REVIEW}>A &lt; B</target>"))


def test_version_2(rewrite):
    source = '<source>a <pc id="1">b</pc> <ph id="2"/> <mrk id="3" translate="no">c</mrk></source>'
    done = "<segment state='final'><source>d</source><target>e</target></segment>"
    target = source.replace("source", "target").replace("a <", "A <").replace(">b", ">B")
    state = 'state="translated" subState="mtrain:mt-suggestion"'
    own = f'xmlns:mtrain="urn:mtrain:xliff" mtrain:suggested="{zlib.crc32(b"ABc"):08x}"'
    assert rewrite("xliff", version_2(f"<unit><segment>{source}</segment>{done}</unit>")) == (
        version_2(f"<unit {own}><segment {state}>{source}{target}</segment>{done}</unit>")
    )


def test_segments_of_version_1(rewrite):
    marks = '<mrk mtype="seg" mid="1">A b.</mrk> <mrk mtype="seg" mid="2">C d.</mrk>'
    unit = f"<trans-unit><source>A b. C d.</source><seg-source>{marks}</seg-source></trans-unit>"
    target = etree.fromstring(rewrite("xliff", version_1(unit))).find(".//target")
    assert [(each.get("mid"), each.text) for each in target] == [("1", "A B."), ("2", "C D.")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["Fertig", "", ""], ["Fertig", "TWO", None]),
        (["", "", ""], ["ONE", "TWO", None]),
        (["Fertig", "Auch", ""], ["Fertig", "Auch", None]),
        ([], ["ONE", "TWO", "six"]),
    ],
)
def test_only_empty_segments_without_a_lock_are_filled(rewrite, old, new):
    def marks(texts):
        return "".join(f'<mrk mtype="seg" mid="{n}">{x}</mrk>' for n, x in enumerate(texts))

    unit = f"<source/><seg-source>{marks(['one', 'two', 'six'])}</seg-source>"
    unit += f"<target>{marks(old)}</target>"
    unit += '<sdl:seg-defs xmlns:sdl="a"><sdl:seg id="2" locked="true"/></sdl:seg-defs>'
    found = rewrite("xliff", version_1(f"<trans-unit>{unit}</trans-unit>"))
    assert [each.text for each in etree.fromstring(found).find(".//target")] == new


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_the_encoding_stays(rewrite, encoding):
    source = version_1("<trans-unit><source>é</source></trans-unit>")
    content = f'<?xml version="1.0" encoding="{encoding}"?>{source}'.encode(encoding)
    found = rewrite("xliff", content, lambda text: text + "中")
    assert etree.fromstring(found).findtext(".//target") == "é中"


def test_random_units(rewrite, hostile):
    generator = random.Random(0)
    words = [
        "x",
        "a x",
        '<g id="1">x <g id="2">b</g></g>',
        '<x id="3"/>',
        "&amp;",
        "<![CDATA[< x]]>",
    ]
    words += ['<bpt id="4">&lt;b></bpt>x<ept id="4">&lt;/b></ept>', "<!-- c -->"]
    for _ in range(100):
        source = f"<source>{' '.join(generator.choices(words, k=5))}</source>"
        file = version_1(f"<trans-unit>{source}</trans-unit>")
        assert source + source.replace("<source", f"<target {REVIEW}").replace(
            "source", "target"
        ) in rewrite("xliff", file, str)
        old, new = etree.fromstring(rewrite("xliff", file, hostile)).find(".//trans-unit")
        assert [x.items() for x in new.iter()][1:] == [x.items() for x in old.iter()][1:]
        assert "".join(new.itertext()) == hostile("".join(old.itertext()))


def test_other_languages_are_refused(rewrite):
    with pytest.raises(InputError, match='line 1: it has target-language="fr", and the model'):
        rewrite("xliff", version_1("", 'source-language="en" target-language="fr"'))


@pytest.mark.parametrize("size", [1, 2, 16_384])
@pytest.mark.parametrize("control", ["\v", "\0", "&#xB;", "&#11;", "\uffff"])
def test_a_control_character_is_a_space_and_stays_in_the_source(
    rewrite, monkeypatch, control, size
):
    monkeypatch.setattr("mtrain.documents.xml_file._CHUNK_BYTES", size)
    source = f"<source>ä{control}b</source>"
    found = rewrite("xliff", version_1(f"<trans-unit>{source}</trans-unit>"))
    assert source in found
    assert etree.fromstring(found.replace(source, "")).findtext(".//target").split() == ["Ä", "B"]


def test_the_lock_of_a_split_segment_holds(rewrite):
    unit = '<source/><seg-source><mrk mtype="seg" mid="1_x0020_a">one</mrk></seg-source>'
    unit += '<target><mrk mtype="seg" mid="1_x0020_a"/></target>'
    unit += '<sdl:seg-defs xmlns:sdl="a"><sdl:seg id="1 a" locked="true"/></sdl:seg-defs>'
    assert "ONE" not in rewrite("xliff", version_1(f"<trans-unit>{unit}</trans-unit>"))


def test_the_translate_annotations_of_version_2_are_obeyed(rewrite):
    def unit(*sources, own=""):
        segments = "".join(f"<segment><source>{each}</source></segment>" for each in sources)
        return f"<unit {own}>{segments}</unit>"

    units = [
        unit('a <sm id="m" translate="no"/>b &amp; <ph id="1"/>c<em startRef="m"/> d'),
        unit('e <sm id="m" translate="no"/>f', 'g<em startRef="m"/> h'),
        unit('i <mrk id="m" translate="yes">j</mrk> k', own='translate="no"'),
        unit("l", own='translate="no"'),
    ]
    found = rewrite("xliff", f'<xliff version="2.0"><file>{"".join(units)}</file></xliff>')
    targets = ["".join(each.itertext()) for each in etree.fromstring(found).iter("target")]
    assert targets == ["A b & c D", "E f", "g H", "i J k"]
