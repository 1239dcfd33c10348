"""Aligned columns on a terminal."""

import sys
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from hsrec_geo.explain.wording import printable


def section(title: str, rows: Sequence[Sequence[Any]], right: Sequence[int] = ()) -> None:
    """Prints a table under a title, unless it is empty."""
    if rows:
        print(f"\n{title}")
        table(rows, right, indent="  ")


def table(rows: Sequence[Sequence[Any]], right: Sequence[int] = (), indent: str = "") -> None:
    """Aligns columns, those in `right` to the right. No cell is cut short or read as markup."""
    columns = (Column(justify="right" if i in right else "left") for i in range(len(rows[0])))
    grid = Table.grid(*columns, padding=(0, 2, 0, 0))
    for row in rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=sys.maxsize, height=1)  # Without a height, a dumb terminal has 80.
    for line in console.render_lines(grid, pad=False):
        print((indent + "".join(segment.text for segment in line)).rstrip())


def long_table(rows: Sequence[Sequence[Any]], right: Sequence[int] = ()) -> None:
    """Prints as `table` does. rich takes 50 times as long: minutes for `recommend --all`."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = [gaps[i] + cell if i in right else cell + gaps[i] for i, cell in enumerate(row)]
        print("  ".join(padded).rstrip())
