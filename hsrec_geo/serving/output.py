"""Result files. Each appears whole or not at all, and replaces nothing but an earlier result."""

import logging
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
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
_IDS = ("user", "item", "type")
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
    check_no_input(path, spare)
    if path.suffix.lower() == ".parquet":
        with replacing(path, parquet_begins(_ALWAYS)) as partial:
            write_parquet(map(_typed, tables), partial)
    elif path.suffix.lower() == ".csv":
        with replacing(path, _is_our_csv) as partial:
            write_csv({partial: tables})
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


@contextmanager
def replacing(path: Path, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Yields a path to write to, and moves it to `path` if all goes well.

    Args:
        path: The result. Missing folders are created.
        is_ours: Whether a file that is already there is an earlier result of the same kind.
    """
    with reporting(path, "write"):
        check_replaceable(path, is_ours)
        final = path.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        partial = final.with_name(f".{final.name}.{secrets.token_hex(4)}.partial")
        try:
            yield partial
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)


def check_replaceable(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Raises `InputError` if there is something at `path` that `replacing` would leave alone."""
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise InputError(
            f"{path} exists and is not an earlier result of this kind, so it is left alone:"
            " choose another name, or remove it"
        )


def check_no_input(path: Path, inputs: Iterable[Path]) -> None:
    """Raises `InputError` if `path` is one of the files that are read."""
    if path.exists() and any(map(path.samefile, inputs)):
        raise InputError(f"{path} is also an input: choose another name")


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
