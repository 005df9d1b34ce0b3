"""Tables of text, for the terminal and for Markdown. No line is ever wrapped or cut."""

from collections.abc import Sequence

from mtrain.reports.terminal import visible

Cells = Sequence[Sequence[str]]  # row by row


def plain_table(rows: Cells, text_columns: int = 1) -> str:
    """The first `text_columns` are aligned left. The others hold numbers, and are aligned right."""
    return _table([list(map(visible, row)) for row in rows], text_columns, "plain")


def markdown_table(rows: Cells, text_columns: int = 1) -> str:
    """The first row is the header. The caller has escaped the cells."""
    return _table(rows, text_columns, "pipe", headers="firstrow")


def _table(rows: Cells, text_columns: int, style: str, headers: Sequence[str] = ()) -> str:
    # Late: most commands print no table.
    from tabulate import tabulate  # type: ignore[import-untyped, unused-ignore]

    alignment = ["left" if i < text_columns else "right" for i in range(len(rows[0]))]
    return str(tabulate(rows, headers, style, colalign=alignment, disable_numparse=True))
