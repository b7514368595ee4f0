"""Reports in a terminal. Everything goes through `Text`, so nothing is read as markup."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from holdfire.reports.blocks import Block, Command, Heading, Paragraph, Table
from holdfire.reports.text import one_line

if TYPE_CHECKING:
    from holdfire.analysis.summary import Summary

_GAP = 2
_NARROWEST_NAME = 20


def print_report(summaries: Sequence["Summary"], console: Console, by: str | None = None) -> None:
    from holdfire.reports.overview import overview  # A scan should not wait for it.

    print_blocks(overview(summaries, by), console)


def print_blocks(blocks: Iterable[Block], console: Console) -> None:
    for block in blocks:
        match block:
            case Heading(text):
                console.print(Text(one_line(text), "bold cyan"))
            case Paragraph(text, warning):
                console.print(Text(one_line(text), "yellow" if warning else ""))
            case Command(text):
                console.print(Text(one_line(text)), soft_wrap=True)
            case Table():
                _print_table(block, console)
        console.print()


def _print_table(table: Table, console: Console) -> None:
    rows = [[one_line(cell) for cell in row] for row in table.rows]
    columns = [[one_line(line) for line in column.split("\n")] for column in table.columns]
    widths = [
        max(map(cell_len, [*lines, *(row[index] for row in rows)]))
        for index, lines in enumerate(columns)
    ]
    # Only the first column may fold: a figure or an id is never cut.
    room = console.width - sum(widths[1:]) - _GAP * len(widths[1:])
    console.print(Text(one_line(table.title), "bold"))
    if room >= min(widths[0], _NARROWEST_NAME):
        widths[0] = min(widths[0], room)
        console.print(_grid(table, columns, rows, widths))
    else:
        _print_as_list(table, rows, console)
    if table.note:
        console.print(Text(one_line(table.note), "dim"))


def _grid(table: Table, columns: list[list[str]], rows: list[list[str]], widths: list[int]) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, _GAP - 1), pad_edge=False)
    for index, (lines, width) in enumerate(zip(columns, widths, strict=True)):
        grid.add_column(
            Text("\n".join(lines)),
            justify="left" if index < table.text_columns else "right",
            overflow="fold",
            max_width=width,
        )
    for name, *cells in rows:
        grid.add_row(*map(Text, (_folded(name, widths[0]), *cells)))
    return grid


def _folded(name: str, width: int) -> str:
    """A model's name has few spaces, so it also wraps after punctuation."""
    lines = [""]
    for piece in re.split(r"(?<=[ :/-])", name):
        if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width:
            lines.append("  ")
        lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)


def _print_as_list(table: Table, rows: list[list[str]], console: Console) -> None:
    for name, *cells in rows:
        console.print(Text(name), overflow="fold")
        for column, cell in zip(table.flat_columns[1:], cells, strict=True):
            console.print(Padding(Text(f"{one_line(column)}: {cell}"), (0, 0, 0, 2), expand=False))
