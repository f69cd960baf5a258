"""Plain aligned columns. They are never cut or folded, and stay quick for thousands of rows."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from quorum_tui.figures import MISSING
from quorum_tui.safe_text import safe_line

Row = Sequence[str | Text]
_WIDEST = 80


def print_columns(console: Console, heading: Row, rows: Sequence[Row], *, left: int = 1) -> None:
    """The first `left` columns are aligned left. A column after them is dropped if it holds nothing known."""
    columns = [list(map(_text, column)) for column in zip(heading, *rows, strict=True)]
    columns[left:] = [one for one in columns[left:] if any(cell.plain not in ("", MISSING) for cell in one[1:])]
    for index, column in enumerate(columns):
        width = max(cell.cell_len for cell in column)
        for cell in column:
            (cell.pad_right if index < left else cell.pad_left)(width - cell.cell_len)
    lines = [Text("  ").join(cells) for cells in zip(*columns, strict=True)]
    lines[0].stylize("dim")
    for line in lines:
        line.rstrip()
    console.print(Text("\n").join(lines), soft_wrap=True)


def _text(cell: str | Text) -> Text:
    return cell if isinstance(cell, Text) else Text(safe_line(cell, _WIDEST))
