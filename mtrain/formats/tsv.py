"""Tells apart the files that are all saved as .tsv or .txt.

In plain TSV a quote is text, but a spreadsheet puts quotes around some cells. Word aligners divide
cells with `|||`. A Wordfast memory has its own header and escapes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from mtrain.files import MAX_LINE_CHARACTERS
from mtrain.formats.tables import TableRow

BARS = "|||"

Line = tuple[int, str]  # its number and its text

_CELL = r'"(?:[^"]++|"")*+"|[^"\t\n]*+'
_SPREADSHEET_ROW = re.compile(rf"(?:{_CELL})(?:\t(?:{_CELL}))*+")
_QUOTED_CELL = re.compile(r'"((?:[^"]++|"")*+)"')
# In a dialogue, such as "Why?""Because.", two quotes meet although neither is doubled.
_NEEDS_QUOTES = re.compile(r'[\t\n]|(?<![.?!。？！])""')

_WORDFAST_DATE = re.compile(r"%?\d{8}~\d{6}\t")
_WORDFAST_TAGS = re.compile(r"(?:&t\w{1,3};)+")
_WORDFAST_TAGS_IN_TEXT = re.compile(r"(?<=[^\W\u2e80-\uffef])(?:&t\w{1,3};)+(?=[^\W\u2e80-\uffef])")
_WORDFAST_ESCAPE = re.compile(r"&'([2-9A-F][0-9A-F]);")  # a byte of Windows-1252


def tsv_lines(pairs: Sequence[tuple[str, str]]) -> list[str]:
    """For cells without tabs and line breaks. They are quoted if their quotes would be misread."""
    lines = list(map("\t".join, pairs))
    if any('"' in line for line in lines) and is_quoted(lines, 2):
        return ["\t".join('"{}"'.format(x.replace('"', '""')) for x in pair) for pair in pairs]
    return lines


def plain_rows(lines: Iterable[Line], separator: str = "\t") -> Iterator[TableRow]:
    return (TableRow.of(number, text.split(separator)) for number, text in lines)


def has_bars(first: Sequence[Line]) -> bool:
    filled = [text for _, text in first if text.strip()]
    return 2 * sum(BARS in text and "\t" not in text for text in filled) > len(filled)


def is_wordfast(first: Sequence[Line]) -> bool:
    return any(_WORDFAST_DATE.match(text) and text.count("\t") >= 5 for _, text in first[:1])


def wordfast_rows(lines: Iterable[Line]) -> Iterator[TableRow]:
    """Columns 3 to 6 are the source's language, the source, the target's language and the target.

    The date, user and counter before them are emptied, and the optional attributes are left out.
    """
    for number, text in lines:
        if text.strip() and not text.startswith("%"):  # the header
            cells = [_wordfast_text(cell) for cell in text.split("\t")[3:7]]
            cells[::2] = [tag.removesuffix("-01") for tag in cells[::2]]  # EL-01 is plain Greek
            yield TableRow(number, ["", "", "", *cells], is_broken=len(cells) < 4)


def is_quoted(lines: Iterable[str], width: int) -> bool:
    """Whether a spreadsheet has quoted the cells. `width` counts cells as if it had not.

    Every quote in the file must stand where a spreadsheet would put it, and the quotes must have a
    reason: a cell holds a quote, a tab or a line break; or all text is quoted; or just the cells
    with a comma are, as Excel does it (or with a semicolon, where that divides lists).
    """
    is_needed, is_all_text, signs = False, True, {",", ";"}
    for row in _spreadsheet_rows(lines):
        cells = _QUOTED_CELL.findall(row)
        if '"' in row and (not _SPREADSHEET_ROW.fullmatch(row) or _swallows(row, cells, width)):
            return False
        if not is_needed:
            bare = _QUOTED_CELL.sub("", row)
            is_needed = any(map(_NEEDS_QUOTES.search, cells))
            is_all_text = is_all_text and not any(map(str.isalpha, bare))
            signs = {s for s in signs if s not in bare and all(s in cell for cell in cells)}
    return is_needed or is_all_text or bool(signs)


def has_doubled_quotes(cell: str) -> bool:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return bool(quoted and _NEEDS_QUOTES.search(quoted[1]))


def _spreadsheet_rows(lines: Iterable[str]) -> Iterator[str]:
    """A line with an open quote is joined to the next ones."""
    parts: list[str] = []
    size, is_open = 0, False
    for line in lines:
        parts.append(line)
        size, is_open = size + len(line) + 1, is_open != line.count('"') % 2
        if not is_open or size > MAX_LINE_CHARACTERS:
            yield "\n".join(parts)
            parts, size = [], 0
    yield "\n".join(parts)


def _swallows(row: str, cells: list[str], width: int) -> bool:
    """Whether one sentence opens a quote and a later one closes it, in rows that look complete."""
    if not any("\t" in cell or "\n" in cell for cell in cells):
        return False
    are_complete = all(line.count("\t") + 1 == width for line in row.split("\n"))
    return are_complete or any("\t" in cell and "\n" in cell for cell in cells)


def _wordfast_text(cell: str) -> str:
    """As in TMX, a tag is removed, and one between two words becomes a space."""
    text = _WORDFAST_TAGS.sub("", _WORDFAST_TAGS_IN_TEXT.sub(" ", cell))
    return _WORDFAST_ESCAPE.sub(
        lambda byte: bytes.fromhex(byte[1]).decode("cp1252", "replace"), text
    )
