"""Result files. Each appears whole or not at all, and replaces nothing but an earlier result."""

import logging
import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hsrec_geo.data.cells import sample
from hsrec_geo.errors import InputError
from hsrec_geo.store.files import reporting

logger = logging.getLogger(__name__)

COLUMNS = {
    "user": pa.string(),
    "rank": pa.int64(),
    "item": pa.string(),
    "score": pa.float64(),
    "title": pa.string(),
    "fallback": pa.bool_(),
}
_ALWAYS = list(COLUMNS)[:4]
_FORMULA = r"\s*[=+\-@]"
_PAGE_MARK = "<!-- Written by hsrec-geo -->\n"


def write_recommendations(
    tables: Iterable[pd.DataFrame], path: str | os.PathLike[str], spare: Iterable[Path] = ()
) -> None:
    """Streams tables into one CSV or Parquet file, as its name says.

    Args:
        tables: What `Recommender.stream` returns.
        path: The file to write.
        spare: Inputs, which must survive even if they are earlier results.
    """
    path = Path(path)
    if path.exists() and any(map(path.samefile, spare)):
        raise InputError(f"{path} is also an input: choose another name")
    if path.suffix.lower() == ".parquet":
        with replacing(path, parquet_begins(_ALWAYS)) as partial:
            write_parquet(map(_typed, tables), partial)
    elif path.suffix.lower() == ".csv":
        with replacing(path, _is_our_csv) as partial:
            _write_csv(tables, partial)
    else:
        raise InputError(f"{path}: the name must end in .csv or .parquet")


def write_page(html: str, path: str | os.PathLike[str]) -> None:
    """Saves a page, with a mark by which it may later be replaced."""
    mark = _PAGE_MARK.encode()
    with replacing(Path(path), lambda old: old.read_bytes().endswith(mark)) as partial:
        partial.write_bytes(html.encode() + mark)


def write_parquet(tables: Iterable[pa.Table], path: Path) -> None:
    """Streams one or more tables of the same schema into a file."""
    first = next(rest := iter(tables))
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in rest:
            writer.write_table(table)


@contextmanager
def replacing(path: Path, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Yields a path to write to, and moves it to `path` if all goes well.

    Args:
        path: The result. Missing folders are created.
        is_ours: Whether a file that is already there is an earlier result of the same kind.
    """
    with reporting(path, "write"):
        if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
            raise InputError(
                f"{path} exists and is not an earlier result of this kind, so it is left alone:"
                " choose another name, or remove it"
            )
        final = path.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        partial = final.with_name(f".{final.name}.{secrets.token_hex(4)}.partial")
        try:
            yield partial
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)


def parquet_begins(columns: list[str]) -> Callable[[Path], bool]:
    """A test of whether a file is Parquet, with these columns first."""

    def begins(path: Path) -> bool:
        try:
            return pq.read_schema(path).names[: len(columns)] == columns
        except pa.ArrowInvalid:
            return False

    return begins


def _is_our_csv(path: Path) -> bool:
    header = ",".join(_ALWAYS).encode()
    with path.open("rb") as file:
        return file.read(len(header)) == header


def _typed(table: pd.DataFrame) -> pa.Table:
    return pa.table({name: pa.array(table[name]).cast(COLUMNS[name]) for name in table.columns})


def _write_csv(tables: Iterable[pd.DataFrame], path: Path) -> None:
    """A spreadsheet would run the title ``=1+1``, so it gets an apostrophe. Ids must not change."""
    risky: set[str] = set()
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, table in enumerate(tables):
            if "title" in table:
                title = table["title"].astype("string")
                table = table.assign(title=title.str.replace(f"^({_FORMULA})", r"'\1", regex=True))
            ids = pd.Series([*table["user"].unique(), *table["item"].unique()], dtype="string")
            risky.update(ids[ids.str.match(_FORMULA) & ~ids.str.fullmatch(r"-\d+")][:5])
            table.to_csv(file, header=number == 0, index=False)
    if risky:
        logger.warning(
            "A spreadsheet would run ids such as %s as formulas: import those columns as text",
            sample(sorted(risky), 3),
        )
