import datetime
import gzip
import io
import zipfile

import openpyxl
import pytest

PAIRS = [("A dog", "Ein Hund"), ("A cat", "Eine Katze")]


def workbook(hidden=(), **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():  # after an empty first sheet
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_a_sheet_is_a_table_with_its_own_row_numbers(rows, caplog):
    sheet = [[], [None, "Title"], [None, "Deutsch", "English"], [], [None, "Ein\nHund", 'A "dog"']]
    content = workbook(Terms=sheet)
    assert [row[:5] for row in rows("a.xlsx", content)] == [
        ('A "dog"', "Ein Hund", "a.xlsx", 5, None)
    ]
    assert rows("a.XLSM.gz", gzip.compress(content), columns=[2, 1])[0].target == "Ein Hund"
    assert not caplog.text


def test_a_sheet_needs_no_header_and_may_start_at_any_column(pairs):
    assert pairs("a.xlsx", workbook(One=[[None, None, *pair] for pair in PAIRS])) == PAIRS


def test_cells_are_text(pairs):
    cells = [(7, 0.1 + 0.2), ("007", "null"), (True, None), (datetime.date(2024, 1, 2), 2.5)]
    expected = [("7", "0.3"), ("007", "null"), ("TRUE", ""), ("2024-01-02", "2.5")]
    assert pairs("a.xlsx", workbook(One=[("en", "de"), *cells])) == expected


def test_every_sheet_with_the_two_languages_is_read_and_the_others_are_named(rows, caplog):
    content = workbook(
        Notes=[("Author", "Date")],
        One=[("en", "de"), PAIRS[0]],
        Two=[("German", "English"), PAIRS[1][::-1]],
        Old=[("en", "de"), ("x", "y")],
        hidden=["Old"],
    )
    assert [row[:3] for row in rows("a.xlsx", content)] == [
        (*PAIRS[0], "a.xlsx, sheet 'One'"),
        (*PAIRS[1], "a.xlsx, sheet 'Two'"),
    ]
    assert "these sheets are not read: Notes, Old" in caplog.text


def test_an_opendocument_sheet(pairs):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{(cell * 2).format(*p)}</table:table-row>" for p in PAIRS)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="One">{body}</table:table>')
    assert pairs("a.ods", file.getvalue()) == PAIRS


@pytest.mark.parametrize("content", [b"", b"en,de\na,b\n", workbook(One=PAIRS)[:900]], ids=len)
def test_a_file_that_is_no_workbook(refusal, content):
    assert "a.xlsx cannot be read as a spreadsheet" in refusal("a.xlsx", content)


def test_a_sheet_with_one_column(refusal):
    assert "has only one column" in refusal("a.xlsx", workbook(One=[["de"], ["Ein Hund"]]))


def test_the_limits(refusal, monkeypatch):
    far_apart = workbook(One=[["a"], *[[]] * 10_000, {"XFD": "b"}])
    assert "limit exceeded" in refusal("a.xlsx", far_apart)
    monkeypatch.setattr("mtrain.formats.excel.MAX_UNPACKED_BYTES", 1000)
    assert "unpacks to more than 1,000 bytes" in refusal("a.xlsx", workbook(One=PAIRS))


@pytest.mark.filterwarnings("error")
def test_the_text_of_merged_cells_belongs_to_the_first(pairs):
    book = openpyxl.Workbook()
    for row in [["Animals"], ["en", "de"], PAIRS[0], [None, "Ein Köter"], ["Cats"], PAIRS[1]]:
        book.active.append(row)
    for cells in ["A1:B1", "A3:A4", "A5:B5"]:
        book.active.merge_cells(cells)
    book.save("a.xlsx")
    assert pairs("a.xlsx") == [PAIRS[0], ("", "Ein Köter"), ("Cats", ""), PAIRS[1]]
