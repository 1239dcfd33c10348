"""Aligned columns on a terminal."""

from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len

from hsrec_geo.explain.wording import printable


def section(title: str, rows: Sequence[Sequence[Any]], right: Sequence[int] = ()) -> None:
    """Prints a table under a title, unless it is empty."""
    if rows:
        print(f"\n{title}")
        table(rows, right, indent="  ")


def table(rows: Sequence[Sequence[Any]], right: Sequence[int] = (), indent: str = "") -> None:
    """Aligns columns, those in `right` to the right. No cell is cut short or read as markup."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = [gaps[i] + cell if i in right else cell + gaps[i] for i, cell in enumerate(row)]
        print((indent + "  ".join(padded)).rstrip())
