"""Qt Linguist's .ts files and .NET's .resx files. lxml reads the results."""

import random
import re
from html import escape

import pytest
from lxml import etree

from mtrain import InputError

EMPTY = '<translation type="unfinished"></translation>'


def qt(*messages, attributes='language="de_DE"'):
    body = "".join(f"\n    {each}" for each in messages)
    head = f'<?xml version="1.0" encoding="utf-8"?>\n<!DOCTYPE TS>\n<TS version="2.1" {attributes}>'
    return f"{head}\n<context>\n    <name>Window</name>{body}\n</context>\n</TS>\n"


def message(source, translation=EMPTY, attributes=""):
    return f"<message{attributes}><source>{source}</source>{translation}</message>"


def filled(text):
    return EMPTY.replace("><", f">{text}<")


def test_only_open_messages_are_filled(rewrite):
    kept = [
        message("a", "<translation>b</translation>"),
        message("a", filled("b")),
        message("a", '<translation type="vanished"></translation>'),
        message("a", '<translation variants="yes"><lengthvariant>b</lengthvariant></translation>'),
        message("%n a", filled("<numerusform>b</numerusform><numerusform/>"), ' numerus="yes"'),
    ]
    head = escape("<html><head><style>\np, li { a: b; }\n</style></head>", quote=False)
    texts = {
        "&amp;open %1...": "&amp;OPEN %1...",
        "pictures (*.png *.jpg);;all (*)": "PICTURES (*.png *.jpg);;ALL (*)",
        'a<byte value="x9"/>b': 'A<byte value="x9"/>B',
        f"{head}&lt;p&gt;dog&lt;/p&gt;": f"{head}&lt;p&gt;DOG&lt;/p&gt;",
    }
    source = qt(*kept, *map(message, texts), message("new", ""))
    new = [message(text, filled(translation)) for text, translation in texts.items()]
    assert rewrite("qt", source) == qt(*kept, *new, message("new", filled("NEW")))


@pytest.mark.parametrize(("target", "count"), [("de", 2), ("tr", 1), ("ru", 3), ("pt-BR", 2)])
def test_a_template_gets_the_language_and_qts_forms(rewrite, target, count):
    plural = message("%n file(s)", filled("<numerusform></numerusform>"), ' numerus="yes"')
    root = etree.fromstring(rewrite("qt", qt(plural, attributes="").encode(), target=target))
    assert root.get("language") == target.replace("-", "_")
    assert [each.text for each in root.iter("numerusform")] == ["%n FILE(S)"] * count


def test_a_file_in_the_source_language_gives_its_own_wording(rewrite):
    forms = "<numerusform>%n file</numerusform><numerusform>%n files</numerusform>"
    source = qt(
        message("%n file(s)", f"<translation>{forms}</translation>", ' numerus="yes"'),
        message("", "<translation>open</translation>", ' id="menu-open"'),
        attributes='language="en_US"',
    )
    root = etree.fromstring(rewrite("qt", source.encode(), target="pl"))
    assert [each.text for each in root.iter("numerusform")] == ["%n FILE", "%n FILES", "%n FILES"]
    assert root.find(".//*[@id]/translation").text == "OPEN"
    assert {each.get("type") for each in root.iter("translation")} == {"unfinished"}


def test_a_singular_without_its_count_gets_it(rewrite):
    forms = "<numerusform>one file</numerusform><numerusform>%n files</numerusform>"
    plural = message("%n file(s)", f"<translation>{forms}</translation>", ' numerus="yes"')
    source = qt(plural, attributes='language="en_US"')
    root = etree.fromstring(rewrite("qt", source.encode(), target="fr"))
    assert [each.text for each in root.iter("numerusform")] == ["%n FILE", "%n FILES"]


RESX = """<?xml version="1.0" encoding="utf-8"?>
<root>
  <!-- <data name="a"><value>example</value></data> -->
  <resheader name="resmimetype"><value>text/microsoft-resx</value></resheader>
  <metadata name="$this.Language"><value>en</value></metadata>
  <data name="Delete" xml:space="preserve">
    <value> «delete» {0:N2}
«now»</value>
    <comment>a button</comment>
  </data>
  <data name="$this.Text" type="System.String, mscorlib"><value>&amp;«open»</value></data>
  <data name="dialog.Filter"><value>«pictures»|*.png;*.jpg|«all»|*.*</value></data>
  <data name="&gt;&gt;button.Name"><value>button</value></data>
  <data name="button.ImageKey"><value>open</value></data>
  <data name="button.Dock" type="System.Windows.Forms.DockStyle"><value>Fill</value></data>
  <data name="logo" mimetype="application/x-microsoft.net.bytearray"><value>ab</value></data>
  <data name="Brand"><value>Sketchpad</value><comment>{Locked}</comment></data>
  <data name="Empty"><value /></data>
</root>"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_real_strings_of_resx_change(rewrite, newline):
    marked = "\ufeff" + RESX.replace("\n", newline)
    expected = re.sub("«(.*?)»", lambda x: x[1].upper(), marked)
    assert rewrite("resx", re.sub("[«»]", "", marked)) == expected


def test_random_texts(rewrite, hostile):
    generator = random.Random(0)
    for _ in range(40):
        text = "".join(generator.choices(["x ", "é ก", "\n", " < ", " & ", "'", "]]>"], k=6)) + "x."
        resx = f"<root><data name='a'><value>{escape(text)}</value></data></root>"
        for format, source, tag in [
            ("resx", resx, "value"),
            ("qt", qt(message(escape(text))), "translation"),
        ]:
            found = etree.fromstring(rewrite(format, source.encode(), hostile))
            assert found.find(f".//{tag}").text == hostile(text)


@pytest.mark.parametrize(
    ("format", "source", "reason"),
    [
        ("qt", qt(attributes='language="fr"'), 'line 3: it has language="fr"'),
        ("qt", qt(attributes='sourcelanguage="fr"'), 'line 3: it has sourcelanguage="fr"'),
        ("qt", "<root/>", "line 1: not Qt's messages"),
        ("qt", "<TS><message>" + "<a>" * 100_000, "line 1: nested more than 256"),
        ("resx", "<TS/>", "line 1: not RESX"),
        ("resx", '<!DOCTYPE a [\n<!ENTITY b "c">]><root/>', "line 2: .* XML entity"),
    ],
    ids=range(6),
)
def test_malformed_files(rewrite, format, source, reason):
    with pytest.raises(InputError, match=f"^in, {reason}"):
        rewrite(format, source)
