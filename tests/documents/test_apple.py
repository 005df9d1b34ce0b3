"""Apple's .strings files and Xcode's string catalogs."""

import json
import random
import re

import openstep_plist
import pytest

from mtrain import InputError

STRINGS = r"""/* Title; "a" = "b"; */
"delete" = "«delete the \"file\"»"; // note
open /* a */ = "«cannot open» %1$@\n%#@files@ «in» $(PRODUCT_NAME)";
"count" = "^[%lld «file»](inflect: true)";
"empty" = "";
"same" = "\U0031";
"""


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16LE", "UTF-16BE"])
def test_only_the_values_change(rewrite, encoding):
    source = ("\ufeff" + re.sub("[«»]", "", STRINGS)).encode(encoding)
    expected = re.sub("«(.*?)»", lambda x: x[1].upper(), STRINGS)
    assert rewrite("strings", source).decode(encoding) == "\ufeff" + expected


def test_short_forms_get_a_quoted_value(rewrite):
    assert rewrite("strings", '{ a = b; "Open"; }') == '{ a = "B"; "Open" = "OPEN"; }'


def test_random_strings(rewrite, hostile):
    generator = random.Random(0)
    words = ["x", "ab", "é ก", "🐕", "\n", " ", '"', "\\", "/*", "//", ";", "\t"]
    for _ in range(40):
        data = {f"k {n}": "".join(generator.choices(words, k=6)) for n in range(4)}
        source = openstep_plist.dumps(data, unicode_escape=generator.random() < 0.5, indent=0)
        assert rewrite("strings", source, str) == source
        found = openstep_plist.loads(rewrite("strings", source, hostile))
        assert found == {key: hostile(text) for key, text in data.items()}


def unit(text, state="translated"):
    return {"stringUnit": {"state": state, "value": text}}


def draft(text):
    return unit(text, "needs_review")


def plural(**forms):
    return {"variations": {"plural": forms}}


def as_xcode_writes(strings):
    catalog = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    text = json.dumps(
        catalog, indent=2, separators=(",", " : "), sort_keys=True, ensure_ascii=False
    )
    return re.sub(r"(?m)^( *)(.*)\{\}", r"\1\2{\n\n\1}", text)


def test_a_catalog_gets_the_language_as_xcode_would_write_it(rewrite):
    def strings(**new):
        def entry(name, **localizations):
            localizations |= {"pl": new[name]} if new else {}
            return {"localizations": localizations} if localizations else {}

        variable = {"argNum": 1, "formatSpecifier": "lld"}
        files = {"files": variable | plural(one=unit("a file"), other=unit("%arg files"))}
        return {
            "Open %@": entry("open"),
            "brand": {"shouldTranslate": False},
            "delete": entry("delete", en=unit("Delete"), ru=unit("Удалить")) | {"comment": "a"},
            "done": {"localizations": {"pl": draft("Gotowe")}},
            "found": entry("found", en=unit("Found %#@files@") | {"substitutions": files}),
            "gone": {"extractionState": "stale"},
            "new": entry("new", pl=unit("", "new")),
            "tap": entry("tap", en={"variations": {"device": {"mac": unit("Click")}}}),
        }

    forms = dict.fromkeys(["few", "many", "other"], draft("%arg FILES")) | {"one": draft("A FILE")}
    files = {"argNum": 1, "formatSpecifier": "lld"} | plural(**forms)
    expected = strings(
        open=draft("OPEN %@"),
        delete=draft("DELETE"),
        found=draft("FOUND %#@files@") | {"substitutions": {"files": files}},
        new=draft("NEW"),
        tap={"variations": {"device": {"mac": draft("CLICK")}}},
    )
    found = rewrite("xcstrings", as_xcode_writes(strings()), target="pl")
    assert found == as_xcode_writes(expected)
    assert rewrite("xcstrings", found, target="pl") == found and not rewrite.seen


@pytest.mark.parametrize("indent", [None, 4, "\t"])
def test_a_catalog_keeps_its_own_layout_and_tag(rewrite, hostile, indent):
    strings = {
        "x": {"localizations": {"fr": unit("y")}},
        "b": {"localizations": {"pt-BR": unit("c")}},
    }
    source = json.dumps({"sourceLanguage": "en", "strings": strings}, indent=indent)
    found = rewrite("xcstrings", source, hostile, target="pt")
    assert json.loads(found)["strings"]["x"]["localizations"]["pt-BR"] == draft(hostile("x"))
    letters = iter(found)
    assert all(each in letters for each in source)  # nothing is removed


@pytest.mark.parametrize(
    ("format", "source", "message"),
    [
        ("strings", '"a" = "b";\n"c" = "d"\n"e" = "f";', "line 2: expected an entry"),
        ("strings", '"a" = "b";\n/* note', "line 2: expected an entry"),
        ("strings", '"a" = "\\UD83D b";', "line 1: its escapes"),
        ("strings", "a = " + "(" * 100_000, "line 1: expected an entry"),
        ("strings", '"a" = "b";'.encode("UTF-16LE"), "line 1: not UTF-8"),
        ("xcstrings", '{"a": 1,\n}', "line 2: not valid JSON"),
        ("xcstrings", "[" * 100_000, "line 1: nested more than 256"),
        ("xcstrings", '"a"', "line 1: not a string catalog"),
        ("xcstrings", as_xcode_writes({"a": {"localizations": {"en": unit(1)}}}), "line 4: not a"),
        ("xcstrings", as_xcode_writes({}).replace('"en"', '"fr"'), "line 1: .* no strings in en"),
    ],
    ids=range(10),
)
def test_malformed_files(rewrite, format, source, message):
    with pytest.raises(InputError, match=f"^in, {message}"):
        rewrite(format, source)
