"""Finds the table in a CSV or TSV file."""

import csv
import io
import re
from collections import Counter

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from hsrec_geo.data.cells import TEXT
from hsrec_geo.data.names import plain
from hsrec_geo.data.report import Report
from hsrec_geo.data.table import Table
from hsrec_geo.errors import InputError


def read_delimited(content: bytes, name: str, header: frozenset[str], report: Report) -> Table:
    """Reads UTF-8 text as a table of strings."""
    head = content[:20_000].decode(errors="ignore")
    if not head.strip():
        raise InputError(f"{name} is empty")
    dialect = clevercsv.Detector().detect(head, delimiters=",;\t|")
    delimiter = (dialect and dialect.delimiter) or ","
    rows = list(csv.reader(io.StringIO(head), delimiter=delimiter))
    width = Counter(map(len, rows)).most_common(1)[0][0]
    headed = any(plain(cell) in header for cell in rows[0]) and not any(
        re.fullmatch(r"[\d.]+", cell) for cell in rows[0]
    )
    numbers = [str(number + 1) for number in range(width)]
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(column_names=numbers, skip_rows=int(headed)),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, quote_char=False if delimiter == "\t" else '"'
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbers, TEXT)),
    )
    lines = np.arange(len(cells)) + 1 + headed
    return Table(name, rows[0] if headed else numbers, cells, lines, headed)
