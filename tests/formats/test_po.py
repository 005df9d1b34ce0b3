import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from mtrain.formats import po

DOG = 'msgid "dog"\nmsgstr "Hund"\n'


def catalogue(body, *header):
    fields = "".join(f'"{field}\\n"\n' for field in header)
    return f'#, fuzzy\nmsgid ""\nmsgstr ""\n{fields}\n{body}'


def test_every_entry_is_a_row_and_the_header_is_none(rows):
    body = (
        'msgctxt "verb"\nmsgid "Open"\nmsgstr "Öffnen"\n\n'
        '#no blank\n#, fuzzy, c-format\n#| msgid "Shut"\nmsgid "Close"\nmsgstr "Zu"\n\n'
        'msgid "Save"\nmsgstr ""\n\n'
        '#~ msgid "Old"\n#~ msgstr "Alt"\n\n'
        f"{DOG}#.\n"
    )
    assert [(*row[:2], *row[3:5]) for row in rows("a.po", catalogue(body, "Language: de_DE"))] == [
        ("Open", "Öffnen", 6, None),
        ("Close", "Zu", 10, "fuzzy"),
        ("Save", "", 16, None),
        ("Old", "Alt", 19, "obsolete"),
        ("dog", "Hund", 22, None),
    ]


@pytest.mark.parametrize(
    ("forms", "formula", "singular", "plural"),
    [
        (2, "(n != 1)", "0", "1"),
        (1, "0", "0", "0"),
        (1, "EXPRESSION", "0", "0"),
        (2, "EXPRESSION", "0", "1"),
        (4, "n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3", "0", "2"),  # Slovene
        (6, "n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100<=10 ? 3 : n%100>=11 ? 4 : 5", "1", "3"),
    ],
)
def test_a_plural_gives_two_rows(pairs, forms, formula, singular, plural):
    body = 'msgid "day"\nmsgid_plural "days"\n'
    body += "".join(f'msgstr[{form}] "{form}"\n' for form in range(forms))
    text = catalogue(body, f"Plural-Forms: nplurals={forms}; plural={formula};")
    assert pairs("a.po", text) == [("day", singular), ("days", plural)]


@pytest.mark.parametrize(
    ("header", "languages", "is_turned"),
    [
        ([], "en de", False),
        (["Language: "], "en de", False),
        (["Language: German"], "en de", False),
        (["Language: de"], "de en", True),
        (["Language: en_GB"], "en-US en-GB", False),
        (["Language: en"], "fr en", False),
        (["Language: de", "X-Source-Language: fr"], "de fr", True),
    ],
)
def test_the_header_decides_the_direction(pairs, header, languages, is_turned):
    expected = ("Hund", "dog") if is_turned else ("dog", "Hund")
    assert pairs("a.po", catalogue(DOG, *header), languages) == [expected]


@pytest.mark.parametrize(
    ("header", "languages", "found"),
    [
        (["Language: fr"], "en de", "en into fr"),
        (["Language: de"], "fr de", "en into de"),
        (["Language: zh_TW"], "en zh-Hans", "en into zh_TW"),
        (["Language: en"], "en de", "an unnamed language into en"),
        ([], "de en", "en into an unnamed language"),
    ],
)
def test_a_header_that_disagrees_is_overruled_by_columns(pairs, refusal, header, languages, found):
    message = refusal("a.po", catalogue(DOG, *header), languages)
    assert f"translates {found}" in message and "columns: [msg" in message
    assert pairs("a.po", None, languages, columns=["msgstr", "msgid"]) == [("Hund", "dog")]


@pytest.mark.parametrize(("charset", "encoding"), [("ISO-8859-1", "latin-1"), ("CHARSET", "utf-8")])
def test_the_header_names_the_encoding(pairs, charset, encoding):
    header = f"Content-Type: text/plain; charset={charset}"
    text = catalogue('msgid "big"\nmsgstr "groß"\n', header)
    assert pairs("a.po", text.encode(encoding)) == [("big", "groß")]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('msgid "cat"\nmsgstr "Katze\n', 4),
        ('msgid "cat"\nmsgstr "Die "Katze""\n', 4),
        ('msgid "cat"\n# a comment\nmsgid "cow"\nmsgstr "Kuh"\n', 5),
        ('msgstr "Katze"\n', 3),
        ("<<<<<<< HEAD\n", 3),
    ],
)
def test_a_broken_entry_names_its_line(refusal, text, line):
    assert f"a.po, line {line}: not valid PO" in refusal("a.po", DOG + text)


def test_the_limit_on_a_file(refusal, monkeypatch):
    monkeypatch.setattr(po, "MAX_CATALOGUE_BYTES", 100)
    assert "a PO file may have 100 bytes" in refusal("a.po", DOG * 10)


@pytest.mark.parametrize(
    ("charset", "written", "pair"),
    [
        ("UTF-8", r"gr\303\266\xc3\x9fer\041", ("a", "größer!")),
        ("UTF-8", '\\303"\n"\\244\\6"\n"0', ("a", "ä\x060")),
        ("UTF-8", r"C:\\303 \d", ("a", r"C:\303 \d")),
        ("ISO-8859-1", r"gr\366\xDFer ä", ("a", "größer ä")),
        ("Shift_JIS", r"\203A", ("a", "ア")),
        ("UTF-8", r"gr\366n", ("a", "gr\ufffdn", "malformed")),
    ],
)
def test_an_escape_is_a_byte_in_the_files_encoding(pairs, charset, written, pair):
    text = catalogue(
        f'msgid "a"\nmsgstr "{written}"', f"Content-Type: text/plain; charset={charset}"
    )
    assert pairs("a.po", text.encode(charset)) == [pair]


def test_an_entry_may_have_very_many_lines(pairs):
    comments = "# a comment\n#. for translators\n" * 20_000
    text = comments + 'msgid "a"\nmsgstr ""\n' + '"b"\n' * 20_000
    assert pairs("a.po", text) == [("a", "b" * 20_000)]


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
@pytest.mark.parametrize(("charset", "order"), [("UTF-8", "little"), ("ISO-8859-1", "big")])
def test_a_compiled_catalogue_gives_the_pairs_of_its_source(pairs, refusal, charset, order):
    body = (
        f'{DOG}msgctxt "verb"\nmsgid "Open\\x21"\nmsgstr "Öffnen\\041"\n'
        'msgid "day"\nmsgid_plural "days"\nmsgstr[0] "Tag"\nmsgstr[1] "Tage"\n'
        '#, c-format\nmsgid "%<PRIu64> of %d bytes"\nmsgstr "%<PRIu64> von %Id Bytes"\n'
    )
    text = catalogue(body, f"Content-Type: text/plain; charset={charset}", "Language: de")
    expected = sorted(pairs("a.po", text.encode(charset), "de en"))
    subprocess.run(["msgfmt", f"--endianness={order}", "-o", "a.mo", "a.po"], check=True)
    assert sorted(pairs("a.mo", languages="de en")) == expected and len(expected) == 5
    assert "translates en into de" in refusal("a.mo", languages="en fr")
    assert "a.mo is cut off" in refusal("a.mo", Path("a.mo").read_bytes()[:-20])


def test_bad_compiled_catalogues(refusal, monkeypatch):
    assert "not an MO file" in refusal("a.mo", DOG)
    monkeypatch.setattr(po, "MAX_CATALOGUE_BYTES", 2000)
    overlapping = struct.pack("<205I", 0x950412DE, 0, 100, 20, 20, *[500, 0] * 100)
    assert "may have 2,000 bytes" in refusal("a.mo", overlapping)


def test_a_line_may_have_several_strings(pairs):
    text = 'msgid "A " "dog"\nmsgstr "Ein "\t"\\"Hund\\"" ""\n"\\6""0"\n'
    assert pairs("a.po", text) == [("A dog", 'Ein "Hund"\x060')]


def test_an_empty_language_does_not_hide_a_later_one(refusal):
    text = 'msgid ""\nmsgstr "Language: \\nLanguage: fr\\n"\n\nmsgid "dog"\nmsgstr "chien"\n'
    assert "translates en into fr" in refusal("a.po", text)
