"""Results as CSV, Parquet and HTML, and how an earlier one of each kind is known."""

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io.cells import sample
from hsrec_geo.store.files import IsOurs, check_result, replacing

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
_IDS = ("user", "item", "type")
_FORMULA = r"\s*[=+\-@]"
_PAGE_MARK = b"<!-- Written by hsrec-geo -->\n"


def write_recommendations(
    tables: Iterable[pd.DataFrame], path: str | os.PathLike[str], spare: Iterable[Path] = ()
) -> None:
    """Streams tables into one CSV or Parquet file, as its name says.

    Args:
        tables: What `Recommender.stream` returns.
        path: The file to write.
        spare: Inputs, which must survive even if they are earlier results.
    """
    path = user_path(path)
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{path}: the name must end in .csv or .parquet")
    as_csv = path.suffix.lower() == ".csv"
    is_ours = _is_our_csv if as_csv else parquet_begins(_ALWAYS)
    check_result(path, is_ours, spare)
    with replacing({path: is_ours}) as (partial,):
        if as_csv:
            write_csv({partial: tables})
        else:
            write_parquet(map(_typed, tables), partial)


def write_page(html: str, path: str | os.PathLike[str]) -> None:
    """Saves a page, with a mark by which it may later be replaced."""
    with replacing({user_path(path): _is_our_page}) as (partial,):
        partial.write_bytes(html.encode() + _PAGE_MARK)


def check_page(path: Path) -> None:
    """Raises the `InputError` that `write_page` would."""
    check_result(path, _is_our_page)


def write_parquet(tables: Iterable[pa.Table], path: Path) -> None:
    """Streams one or more tables of the same schema into a file."""
    first = next(rest := iter(tables))
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in rest:
            writer.write_table(table)


def write_csv(files: Mapping[Path, Iterable[pd.DataFrame]]) -> None:
    """Streams tables into each file.

    A spreadsheet would run the title ``=1+1``, so it gets an apostrophe. Ids must not change.
    """
    risky: set[str] = set()
    for path, tables in files.items():
        with path.open("w", encoding="utf-8", newline="") as file:
            for number, table in enumerate(tables):
                risky.update(_ids_like_formulas(table)[:5])
                _titles_as_text(table).to_csv(file, header=number == 0, index=False)
    if risky:
        logger.warning(
            "A spreadsheet would run ids such as %s as formulas: import those columns as text",
            sample(sorted(risky), 3),
        )


def parquet_begins(columns: list[str]) -> IsOurs:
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


def _is_our_page(path: Path) -> bool:
    return path.read_bytes().endswith(_PAGE_MARK)


def _typed(table: pd.DataFrame) -> pa.Table:
    return pa.table({name: pa.array(table[name]).cast(COLUMNS[name]) for name in table.columns})


def _titles_as_text(table: pd.DataFrame) -> pd.DataFrame:
    if "title" not in table:
        return table
    title = table["title"].astype("string")
    return table.assign(title=title.str.replace(f"^({_FORMULA})", r"'\1", regex=True))


def _ids_like_formulas(table: pd.DataFrame) -> pd.Series:
    ids = pd.Series(
        [x for name in _IDS if name in table for x in table[name].unique()], dtype="string"
    )
    return ids[ids.str.match(_FORMULA) & ~ids.str.fullmatch(r"-\d+")]
