"""Rewrites the tables and plots in the docs from the files in `results/`.

    python -m benchmarks.report

A table stands between `<!-- table: NAME -->` and `<!-- end -->`, and is made by the function of
that name in one of the `*_tables.py` files.
"""

import re
from pathlib import Path

from benchmarks.report import (
    accuracy_tables,
    graph_tables,
    job_tables,
    paper_tables,
    peer_tables,
    plots,
    scale_tables,
    serving_tables,
    speed_tables,
)
from benchmarks.report.cells import MISSING, Row

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
TABLES = (
    accuracy_tables,
    job_tables,
    paper_tables,
    graph_tables,
    speed_tables,
    peer_tables,
    serving_tables,
    scale_tables,
)
MAKERS = {
    name: maker
    for module in TABLES
    for name, maker in vars(module).items()
    if getattr(maker, "__module__", None) == module.__name__
}


def markdown(rows: list[Row]) -> str:
    """A table with the keys of the first row as its header."""
    rows = rows or [{"Not measured": MISSING}]
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def filled(page: str) -> str:
    """The page with every table up to date."""
    return BLOCK.sub(lambda at: at[1] + markdown(MAKERS[at[2]]()) + at[3], page)


def main() -> None:
    """Goes through the README and the docs."""
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        path.write_text(filled(path.read_text()))
    plots.save_all(ROOT / "docs" / "figures")
