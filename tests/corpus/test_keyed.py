"""Files with keys as a corpus."""

import json
import random

import pytest


@pytest.fixture
def paired(write_files, pairs):
    def read(ending, source, target, language="de"):
        texts = (x if isinstance(x, str) else json.dumps(x) for x in (source, target))
        write_files(dict(zip([f"x/en{ending}", f"x/{language}{ending}"], texts, strict=True)))
        return pairs("x", languages=f"en {language}")

    return read


def android(content):
    return f"<resources>{content}</resources>"


@pytest.mark.parametrize("seed", range(10))
def test_keys_decide_and_not_the_order(write_files, rows, seed):
    generator = random.Random(seed)
    keys = {tuple(generator.choices(["a", "b", "ü", "c d"], k=3)) for _ in range(25)}
    states = {key: generator.choice(["done", "done", "", "copy", None]) for key in sorted(keys)}

    def tree(texts):
        top = {}
        for a, b, c in generator.sample(list(texts), len(texts)):
            top.setdefault(a, {}).setdefault(b, {})[c] = texts[a, b, c]
        return json.dumps(top, ensure_ascii=generator.random() < 0.5, indent=1)

    sources = {key: f"Text {number}" for number, key in enumerate(states)}
    targets = {
        key: {"done": sources[key].replace("Text", "Satz"), "copy": sources[key], "": ""}[state]
        for key, state in states.items()
        if state is not None
    }
    write_files({"x/en.json": (text := tree(sources)), "x/de.json": tree(targets)})
    found = rows("x")
    assert {row.context: row[:2] for row in found if row.is_usable} == {
        ".".join(key): (sources[key], targets[key]) for key in states if states[key] == "done"
    }
    assert len(found) == len(keys) and {row.problem for row in found} == {None, "untranslated"}
    assert all(f'"{row.source}"' in text.split("\n")[row.line - 1] for row in found)


@pytest.mark.parametrize(
    ("ending", "source", "target", "expected"),
    [
        (
            ".arb",
            {"@@locale": "en", "a": "Hi {name}", "@a": {"description": "A greeting"}},
            {"@@locale": "de", "a": "Hallo {name}", "@a": {"description": "Ein Gruß"}, "b": "Alt"},
            [("Hi {name}", "Hallo {name}"), ("", "Alt", "obsolete")],
        ),
        (
            ".arb",
            {"a": "You have {n, plural, one {a cat} other {# cats}}."},
            {"a": "{n, plural, other {Du hast # Katzen.} one {Du hast eine Katze.}}"},
            [
                ("You have a cat.", "Du hast eine Katze."),
                ("You have %(n)d cats.", "Du hast %(n)d Katzen."),
            ],
        ),
        (
            ".json",
            [{"id": "a", "defaultMessage": "Save"}, {"id": "b", "defaultMessage": "Open"}],
            [{"id": "b", "defaultMessage": "Öffnen"}, {"id": "a", "defaultMessage": "Sichern"}],
            [("Save", "Sichern"), ("Open", "Öffnen")],
        ),
        (
            ".json",
            {"same": ["red", "blue"], "longer": ["new", "old"]},
            {"same": ["rot", "blau"], "longer": ["alt"]},
            [
                ("red", "rot"),
                ("blue", "blau"),
                ("new", "", "unaligned"),
                ("", "alt", "unaligned"),
                ("old", "", "unaligned"),
            ],
        ),
        (
            ".properties",
            "# note\na=Open \\\n  it\nb=Close\n",
            "b : Zu\nb : Schlie\\u00dfen\na \\u00d6ffne es\n",
            [("Open it", "Öffne es"), ("Close", "Schließen")],
        ),
        (
            ".xml",
            android(
                '<string name="id" translatable="false">Acme</string>'
                '<string name="a"><b>Don\\\'t</b> see <i>%s</i></string>'
            ),
            android('<string name="a"><i>%s</i> <b>nicht</b> sehen</string>'),
            [("<g1>Don't</g1> see <g2>%s</g2>", "<g2>%s</g2> <g1>nicht</g1> sehen")],
        ),
    ],
)
def test_each_format_gives_the_texts_that_a_person_reads(paired, ending, source, target, expected):
    assert paired(ending, source, target) == expected


def test_each_language_has_its_own_plural_forms(paired):
    source = {"file_one": "a file", "file_other": "files"}
    russian = {"file_one": "файл", "file_few": "файла", "file_many": "файлов", "file_other": "ф."}
    assert set(paired(".json", source, russian, "ru")) == {("a file", "файл")} | {
        ("files", each) for each in ["файла", "файлов", "ф."]
    }


def test_a_form_that_the_target_lacks_is_not_untranslated(paired):
    source = {"file_one": "a file", "file_other": "files"}
    assert paired(".json", source, {"file_other": "ファイル"}, "ja") == [("files", "ファイル")]


def test_a_message_with_branches_is_never_learned_with_its_syntax(paired):
    source = {"a": "{n, plural, one {a cat} other {# cats}}", "b": "{n} dogs"}
    source["c"] = "{g, select, male {he} female {she}}"
    target = {"a": "猫{n}匹", "b": "{n, plural, other {犬#匹}}", "c": "その人"}
    assert paired(".arb", source, target, "ja") == [
        ("{n} cats", "猫{n}匹"),
        ("{n} dogs", "犬{n}匹"),
        (source["c"], target["c"], "unaligned"),
    ]


def test_the_wordings_for_a_tablet_and_a_phone_are_not_mixed_up(paired):
    string = '<string name="a" product="{}">{}</string>'.format
    source = android(string("tablet", "Your tablet") + string("default", "Your phone"))
    target = android(string("default", "Dein Handy") + string("tablet", "Dein Tablet"))
    expected = [("Your tablet", "Dein Tablet"), ("Your phone", "Dein Handy")]
    assert paired(".xml", source, target) == expected


def test_a_copy_of_an_older_wording_is_untranslated_unless_the_languages_are_close(paired):
    source = {str(n): f"Then we open the door of room {n} with the key" for n in range(4)}
    older = {key: text.replace("Then", "Now") for key, text in source.items()}
    target = {key: f"Dann öffnen wir mit ihm die Tür von Raum {key}" for key in source}
    found = paired(".json", source, target | {"3": older["3"]})
    assert [row[2:] for row in found] == [(), (), (), ("untranslated",)]
    assert paired(".json", source, older) == list(zip(source.values(), older.values(), strict=True))
