import openpyxl
import pytest

from mtrain import InputError
from mtrain.translation.glossary_file import read_glossary
from tests.directions import direction

TEXT = "dog hound street bicycle #tag"
EXPECTED = {"dog": "Vierbeiner", "street": "Gasse"}
OMEGAT = "# Glossary in tab-separated format -*- coding: utf-8 -*-\n"


@pytest.fixture
def terms(tmp_path):
    """Write a glossary, if content is given. Return the terms that it finds in TEXT."""

    def read(name, content=None, languages="en de"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode())
        glossary = read_glossary(tmp_path / name, direction(*languages.split()))
        return {TEXT[start:end]: forms[0] for start, end, forms in glossary.find(TEXT)}

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"{OMEGAT}dog\tVierbeiner\tin the catalogue\n#tag\tx\ty\tz\nstreet\tGasse\n"),
        ("a.utf8", 'dog\tVierbeiner\tnot "Hund"\r\n# Places\r\nstreet\tGasse\told town\r\n'),
        ("a.csv", '"dog","Vierbeiner","a note"\n"street","Gasse",""\n'),
        ("a.tsv", "Deutsch\tEnglish\tKommentar\nVierbeiner\tdog\nGasse\tstreet\talt\n"),
        ("a.tsv", "#\tDeutscher Begriff\tEnglish term\n1\tVierbeiner\tdog\n2\tGasse\tstreet\n"),
        ("a.csv", "Terms\n\nTarget term;Source term\nVierbeiner;dog\nGasse;street\n"),
    ],
)
def test_tables_as_people_and_tools_write_them(terms, caplog, name, content):
    assert terms(name, content) == EXPECTED
    assert not caplog.text


@pytest.mark.parametrize(
    ("heading", "language", "term"),
    [("Français", "fr", "chien"), ("日本語", "ja", "犬"), ("Русский", "ru", "собака")],
)
def test_a_header_in_the_languages_own_names(terms, heading, language, term):
    content = f"Deutsch,{heading},English\nHund,{term},dog\n"
    assert terms("a.csv", content, f"en {language}") == {"dog": term}


def test_a_term_may_start_like_a_comment(terms):
    assert terms("a.tsv", "#tag\t#Marke\n") == {"#tag": "#Marke"}


def test_the_first_synonym_is_used(terms, caplog):
    assert terms("a.txt", "dog\tVierbeiner\ndog\tHund\nstreet\tGasse\n") == EXPECTED
    assert "line 2: dog has several target terms, and the first is used: Vierbeiner" in caplog.text


@pytest.mark.parametrize("header", [[], [[None, "English", "Deutsch", "Notiz"]]])
def test_a_spreadsheet(terms, tmp_path, header):
    book = openpyxl.Workbook()
    for row in [[], *header, [None, "dog", "Vierbeiner", "a note"], [None, "street", "Gasse"]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert terms("a.xlsx") == EXPECTED


def test_a_gap_among_several_languages_is_left_out(terms, caplog):
    assert terms("a.csv", "en,fr,de\ndog,,Vierbeiner\nbicycle,vélo,\nstreet,rue,Gasse") == EXPECTED
    assert "line 3: bicycle has no usable term in the other language" in caplog.text


CONCEPTS = [
    {
        "de-DE": {"Köter": "deprecated", "Hund": "admitted", "Vierbeiner": "preferred"},
        "fr": {"chien": "preferred"},
        "en-US": {"dog": "preferred", "hound": "deprecated"},
    },
    {"en": {"<hi>street</hi>": "admitted"}, "de": {"Weg": "superseded", "Gasse": "admitted"}},
    {"en": {"bicycle": "admitted"}, "de": {"Drahtesel": "deprecated"}},
]
NOTE = '<termNote type="administrativeStatus">{1}Term-admn-sts</termNote>'
VERSION_2 = 'martif type="TBX"', "termEntry", "langSet"
VERSION_3 = 'tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="urn:min"', "conceptEntry", "langSec"


def tbx(root, entry, section, term):
    def sections(concept):
        for tag, found in concept.items():
            inside = "".join(term.format(*each) for each in found.items())
            yield f'<{section} xml:lang="{tag}">{inside}</{section}>'

    entries = "\n".join(f"<{entry}>{''.join(sections(each))}</{entry}>" for each in CONCEPTS)
    return f"<{root}><text><body>\n{entries}</body></text></{root.split()[0]}>"


@pytest.mark.parametrize(
    ("version", "term"),
    [
        (VERSION_2, "<tig><term>{0}</term>" + NOTE + "</tig>"),
        (VERSION_2, "<ntig><termGrp><term>{0}</term>" + NOTE + "</termGrp></ntig>"),
        (VERSION_3, "<termSec><term>{0}</term><termNoteGrp>" + NOTE + "</termNoteGrp></termSec>"),
        (
            VERSION_3,
            "<termSec><term>{0}</term>"
            "<min:administrativeStatus>{1}Term-admn-sts</min:administrativeStatus></termSec>",
        ),
    ],
)
def test_tbx_gives_every_source_term_the_best_target_term(terms, caplog, version, term):
    assert terms("a.tbx", tbx(*version, term)) == EXPECTED | {"hound": "Vierbeiner"}
    assert "a.tbx, line 4: bicycle has no usable term" in caplog.text
    with pytest.raises(InputError, match="no entry with both en and it; its languages are de-DE"):
        terms("a.tbx", languages="en it")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tb\nc\ne\tf\n", "line 2: this row has too few"),
        ("a\tb\nc\td\te\tf\n", "line 2: this row has too few or too many"),
        ("a\tb\tc\td\n", "line 1: this row has too few or too many"),
        ("1\ta\tb\n2\tc\td\n", "line 1: .* first two columns are not both text.* A row has"),
        ("Term\tDefinition\tTranslation\na\tb\tc\n", "3 of its columns hold text.* en and de"),
        ("English\tFrançais\na\tb\n", "no columns for en and de"),
        ("a\tb\nc\t\n", "line 2: a term is missing"),
        ("a b\n", "line 1: .* with a tab between them"),
        ("a\t" + "b" * 201, "up to 200 characters"),
        (OMEGAT, "has no terms"),
    ],
)
def test_a_malformed_glossary_is_refused(terms, content, message):
    with pytest.raises(InputError, match=message):
        terms("a.tsv", content)


def test_a_glossary_the_wrong_way_round_is_refused(terms):
    with pytest.raises(InputError, match="the en terms come first"):
        terms("a.tsv", "dog\t狗\ncat\t猫\n", "zh en")
