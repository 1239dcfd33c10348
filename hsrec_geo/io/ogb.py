"""Reads the knowledge graphs of the Open Graph Benchmark from their raw CSV files.

Those hold the training triples. The rest, in ``split/``, are pickles and are never opened.
"""

from itertools import product
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import TEXT, sample, to_arrow, trim
from hsrec_geo.io.names import TRIPLES
from hsrec_geo.io.streams import arrow_copy, blocks

_NUMBER = pa.int64()


def is_ogb(folder: Path) -> bool:
    """Tells one of OGB's folders, or its ``raw``, from a folder of the parts of a table."""
    marks = [("raw", "edge"), *product(("raw", ""), ("edge_reltype", "triplet-type-list"))]
    return any(_find(folder / place, name) for place, name in marks)


def read_ogb(folder: Path) -> pa.Table:
    """Returns the text columns ``head``, ``relation`` and ``tail``.

    Nodes and relations go by their names in ``mapping/``, or by their numbers without one.
    """
    if types := _find(folder / "raw", "triplet-type-list"):
        return _typed(folder, types)
    if (folder / "raw").is_dir():
        return _untyped(folder)
    raise InputError(f"{folder} is a part of a knowledge graph of OGB: name the folder above raw")


def _untyped(folder: Path) -> pa.Table:
    """Reads the layout of ogbl-wikikg2: one list of edges, and one of their relations."""
    edges, types = (_need(folder / "raw", name) for name in ("edge", "edge_reltype"))
    head, tail = _columns(edges, _NUMBER, _NUMBER)
    (relation,) = _columns(types, _NUMBER)
    if len(relation) != len(head):
        raise InputError(
            f"{edges} has {len(head):,} rows, but {types} has {len(relation):,}: fetch them again"
        )
    head, tail = (_names(folder, "nodeidx2entityid", end) for end in (head, tail))
    return pa.table([head, _names(folder, "reltype2relid", relation), tail], list(TRIPLES))


def _typed(folder: Path, types: Path) -> pa.Table:
    """Reads the layout of ogbl-biokg: a folder of edges for each relation, between typed nodes."""

    def nodes(kind: str, numbers: pa.Array) -> pa.Array:
        """Each type numbers its nodes from zero, and a disease may be named like a side effect."""
        names = _names(folder, f"{kind}_entidx2name", numbers)
        return pc.utf8_replace_slice(names, 0, 0, f"{kind}:")

    tables = []
    for edge_type in zip(*(c.to_pylist() for c in _columns(types, TEXT, TEXT, TEXT)), strict=True):
        source, name, destination = edge_type
        edges = _need(folder / "raw" / "relations" / "___".join(edge_type), "edge")
        head, tail = _columns(edges, _NUMBER, _NUMBER)
        relation = pa.repeat(pa.scalar(name, TEXT), len(head))
        columns = [nodes(source, head), relation, nodes(destination, tail)]
        tables.append(pa.table(columns, list(TRIPLES)))
    return pa.concat_tables(tables)


def _names(folder: Path, mapping: str, numbers: pa.Array) -> pa.Array:
    """The names that a file of ``mapping/``, which may be missing, gives to numbers."""
    if (path := _find(folder / "mapping", mapping)) is None:
        return numbers.cast(TEXT)
    listed, names = _columns(path, _NUMBER, TEXT, headed=True)
    if (names := trim(names).take(pc.index_in(numbers, listed))).null_count:
        raise InputError(
            f"{path} has no name for {sample(numbers.filter(names.is_null()))}:"
            " fetch it again, or remove it to go by the numbers"
        )
    return names


def _find(folder: Path, name: str) -> Path | None:
    paths = (folder / f"{name}.csv", folder / f"{name}.csv.gz")
    return next((path for path in paths if path.is_file()), None)


def _need(folder: Path, name: str) -> Path:
    if path := _find(folder, name):
        return path
    raise InputError(
        f"{folder} has no {name}.csv.gz: give the whole folder of a knowledge graph of OGB,"
        " such as ogbl-wikikg2 or ogbl-biokg"
    )


def _columns(path: Path, *types: pa.DataType, headed: bool = False) -> list[pa.Array]:
    """Reads a file that has exactly one column for each type, and no gaps."""
    columns = {str(place): kind for place, kind in enumerate(types)}
    try:
        table = pyarrow.csv.read_csv(
            arrow_copy(b"".join(blocks(path))),
            pyarrow.csv.ReadOptions(column_names=list(columns), skip_rows=int(headed)),
            convert_options=pyarrow.csv.ConvertOptions(column_types=columns, null_values=[]),
        )
    except pa.ArrowException as error:
        raise InputError(f"{path} is not as OGB writes it ({error}): fetch it again") from error
    return [to_arrow(column) for column in table.columns]
