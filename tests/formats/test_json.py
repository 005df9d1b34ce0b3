import json

import pytest

from mtrain import files

GOOD = '{"en": "a", "de": "b"}'


@pytest.mark.parametrize("layout", ["{}", "[{}]"])
@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ('{"en": 1.50, "de": 1e3}', ("1.50", "1e3")),
        ('{"en": null, "de": NaN}', ("", "")),
        ('{"en": true, "de": ["b"]}', ("True", "[...]", "malformed")),
        ('{"en": "a"}', ("a", "", "malformed")),
        ('"a"', ("a", "", "malformed")),
        (r'{"en": "a\ud83e", "de": "\ud83e\udd89"}', ("a\ufffd", "🦉", "malformed")),
        (r'{"en": "a", "de": "\u0000"}', ("a", "\ufffd", "malformed")),
    ],
)
def test_cells_are_never_retyped(pairs, layout, record, expected):
    text = layout.format(("\n" if layout == "{}" else ",\n").join([GOOD, record]))
    assert pairs("a.json", text) == [("a", "b"), expected]


def test_rows_know_their_lines(rows):
    assert [row.line for row in rows("a.json", f"\n\n{GOOD}\n\n{GOOD}\n")] == [3, 5]
    indented = json.dumps([json.loads(GOOD)] * 2, indent=1)
    assert [row.line for row in rows("a.jsonl", indented)] == [2, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'{GOOD}\n{{"en": "a", "de":\n{GOOD}\n', "line 2: not valid JSON"),
        (f"[\n{GOOD},\n{GOOD}\n{GOOD}\n]", "line 4: not valid JSON (Expecting ',' or ']')"),
        (f'[\n{GOOD},\n{{"en": "a",\n "de": b}}]', "line 4: not valid JSON"),
        (f'[\n{GOOD},\n{{"en": "a', "line 3: not valid JSON (Unterminated"),
        (f"[{GOOD}]\n[{GOOD}]", "line 2: not valid JSON (Text after the array)"),
        ('{\n"data": []\n}', "one whole record on each line, or one array"),
        ('[{"Hello": "Hallo"}]', "no columns for en and de; it has Hello"),
        ('[{"n": 1, "a": "x", "b": "y"}]', "columns: [a, b]"),
        ('[{}, {"": "a"}]', "no columns for en and de"),
        (f'{{"data": [{GOOD}, {GOOD}]}}', "with its records under data"),
        ('{"en": ["a"], "de": ["b"]}', "all the strings of a language under one key: en, de"),
        ('{\n"en": "a",\n"de": "b"\n}', "one record on several lines"),
        ('[\n"a",\n"b"]', "holds single values"),
        pytest.param("[" * 100_000, "line 1: nested", id="deep array"),
        pytest.param(f"{GOOD}\n" + '{"a":' * 100_000, "line 2: nested", id="deep line"),
    ],
)
def test_broken_json_names_its_line(refusal, text, message):
    assert message in refusal("a.json", text)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "strings",
    [
        {"yes": "Ja", "no": "Nein"},
        {"menu": {"open": "Öffnen", "close": "Schließen"}, "days": ["Mo", "Di"]},
        {"@@locale": "de", "hello": "Hallo {name}", "@hello": {"description": "A greeting"}},
        {"en": "Englisch", "de": "Deutsch"} | {f"key{n}": "Text" for n in range(2000)},
    ],
)
def test_a_file_of_one_languages_strings_is_told_what_it_is(refusal, strings, indent):
    message = refusal("de.json", json.dumps(strings, indent=indent))
    assert "holds the strings of one language" in message and "not valid" not in message


@pytest.mark.parametrize("chunk_bytes", [1, 33, 10_000])
def test_only_a_record_is_limited_and_not_the_array(pairs, refusal, monkeypatch, chunk_bytes):
    monkeypatch.setattr("mtrain.formats.json.MAX_RECORD_CHARACTERS", 50)
    monkeypatch.setattr(files, "CHUNK_BYTES", chunk_bytes)
    written = [("x" * (number % 28 + 1), "y") for number in range(100)]
    assert pairs("a.json", json.dumps([{"en": en, "de": de} for en, de in written])) == written
    for length in (30, 3000):
        text = f'[{GOOD},\n{{"en": "{"x" * length}", "de": "y"}}]'
        assert "line 2: a record of more than 50 characters" in refusal("a.json", text)


def test_lines_are_counted_through_an_array_of_several_megabytes(rows, refusal):
    text = "\n" + json.dumps([{"en": "a" * 1000, "de": "b"}] * 3000, indent=1)
    assert [row.line for row in rows("a.json", text)] == list(range(3, 12_003, 4))
    assert "line 12002: not valid JSON" in refusal("a.json", text[:-3] + "]")
    assert "line 12004: not valid JSON (Text after" in refusal("a.json", text + "\nx")
