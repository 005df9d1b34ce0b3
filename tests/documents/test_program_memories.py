"""A project's own translations are used again, in the formats of Rails, Apple, Qt and .NET."""

import json
from pathlib import Path

import pytest
from lxml import etree

DATA = "<data name='{}'><value>{}</value></data>"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("{}.yml", '{tag}:\n  a: "{0}"\n  b: "{1}"\n'),
        ("{}.lproj/A.strings", '"a" = "{0}";\n"b" = "{1}";\n'),
        ("A.{}.resx", f"<root>{DATA.format('a', '{0}')}{DATA.format('b', '{1}')}</root>"),
    ],
)
def test_each_key_gets_its_own_translation(translate, write, name, content):
    german = content.format("Offen", "Öffnen", tag="de")
    write({f"old/{name.format('de')}": german})
    write({f"old/{name.format('en')}": content.format("Open", "Open", tag="en")})
    result = translate("--memory", "old", "--input", f"old/{name.format('en')}")
    assert (result.code, result.out) == (0, german)


def test_qts_approved_messages_are_finished(translate, write):
    def catalogue(*translations):
        messages = zip(["&amp;Open...", "one two."], translations, strict=False)
        body = "".join(f"<message><source>{a}</source>{b}</message>" for a, b in messages)
        return f'<TS language="de"><context><name>A</name>{body}</context></TS>'

    write(
        {
            "old.ts": catalogue("<translation>Ö&amp;ffnen …</translation>"),
            "new.ts": catalogue("", ""),
        }
    )
    root = etree.fromstring(translate("--memory", "old.ts", "--input", "new.ts").out)
    found = [(each.text, each.get("type")) for each in root.iter("translation")]
    assert found == [("Ö&ffnen …", None), ("eins zwei.", "unfinished")]


def test_xcodes_approved_strings_need_no_review(translate, write):
    approved = {"localizations": {"de": {"stringUnit": {"state": "translated", "value": "Auf"}}}}
    for name, strings in {"old": {"Open": approved}, "new": {"Open": {}, "one two.": {}}}.items():
        Path(f"{name}.xcstrings").write_text(
            json.dumps({"sourceLanguage": "en", "strings": strings})
        )
    arguments = ["--memory", "old.xcstrings", "--input", "new.xcstrings", "--format", "json"]
    found = json.loads(translate(*arguments).out)["strings"]
    draft = {"stringUnit": {"state": "needs_review", "value": "eins zwei."}}
    assert found == {"Open": approved, "one two.": {"localizations": {"de": draft}}}
