"""Reads a data set, by its name or its folder, as tables."""

import os
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pyarrow as pa

from hsrec_geo.datasets import amazon, kgat, movielens, recbole
from hsrec_geo.datasets.downloads import gather, unpack
from hsrec_geo.datasets.files import TABLES, Files, Tables, files_in
from hsrec_geo.datasets.imdb import align_with_imdb
from hsrec_geo.datasets.named import Named, is_named, look_up
from hsrec_geo.datasets.processed import entry, read_processed, write_processed
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import in_order, user_path
from hsrec_geo.io.cells import sample
from hsrec_geo.io.names import EVENTS

Folder: TypeAlias = str | os.PathLike[str]


# Each module tells whether its format `fits` some files, and can `read` them.
_FORMATS = {
    "RecBole (NAME.inter)": recbole,
    "KGAT (train.txt and test.txt)": kgat,
    "MovieLens (u.data, ratings.dat or ratings.csv)": movielens,
    "Amazon (reviews_NAME_5.json.gz, NAME_5.json.gz or ratings_NAME.csv)": amazon,
}
_FILTERS = ["require_facts", "min_count", "min_triples", "min_rating"]
_OPTIONS = [*_FILTERS, *TABLES, "imdb", "features", "encoding"]
# Only RecBole leaves the columns to whoever wrote the files.
_RECBOLE_OPTIONS = ["target", "date_format", "guest_ids", *(f"{role}_column" for role in EVENTS)]


def load(source: Folder, root: Folder | None, **reading: Any) -> tuple[Tables, dict[str, Any]]:
    """Returns a data set's tables, and the options that are still to be applied to them.

    The arguments are those of ``Dataset.load``.
    """
    options = {name: value for name, value in reading.items() if value is not None}
    if {"kg", "imdb"} <= options.keys():
        raise InputError("kg= and imdb= each replace the graph: give one of them")
    path = user_path(source)
    if not path.exists() or (isinstance(source, str) and is_named(source)):
        named = look_up(source if isinstance(source, str) else path.as_posix())
        _check_options(options, _OPTIONS, named.name)
        tables, options = _read_named(named, root, options), named.protocol | options
    else:
        tables = _read_folder(path, root, options)
    own = {name: options.pop(name) for name in TABLES if name in options}
    if "kg" in own:
        own.setdefault("links", None)
    options.pop("imdb", None)
    return replace(tables, **own), options


def is_published(folder: Path) -> bool:
    """Tells a folder in the layout of a published data set from one of the parts of a table."""
    files = files_in(folder)
    # One of events_1.json to events_9.json is called as Amazon's reviews are.
    parts = in_order(map(Path, files))
    numbered = len(parts) > 1 and len({re.sub(r"\d+", "", part.name) for part in parts}) == 1
    return not numbered and any(layout.fits(files) for layout in _FORMATS.values())


def _read_named(named: Named, root: Folder | None, options: dict[str, Any]) -> Tables:
    """Of the options, only those that replace the graph bear on the tables, by the files read."""
    downloads = [named.events] if options.keys() & {"kg", "imdb"} else [named.events, named.graph]
    files = gather(named.name, downloads, None if root is None else user_path(root))
    dumps = files_in(user_path(options["imdb"])) if "imdb" in options else {}
    folder = entry(named.name + "-imdb" * ("imdb" in options), [*files.values(), *dumps.values()])
    if (tables := read_processed(folder)) is None:
        with TemporaryDirectory() as scratch:
            files = unpack(files, downloads, Path(scratch))
            tables = _read(files, named.name, None, options.get("imdb"))
        write_processed(folder, tables)
    return tables


def _read_folder(folder: Path, root: Folder | None, options: dict[str, Any]) -> Tables:
    if folder.is_file():
        raise InputError(
            f"{folder} is a file: unpack an archive, or read a table with Dataset.from_files"
        )
    files = files_in(folder)
    if root is not None:
        raise InputError(f"root= goes with the name of a data set, but {folder} is a folder")
    allowed = _OPTIONS + _RECBOLE_OPTIONS if recbole.fits(files) else _OPTIONS
    _check_options(options, allowed, folder)
    return _read(files, folder, options.get("encoding"), options.get("imdb"))


def _check_options(options: dict[str, Any], allowed: list[str], source: Folder) -> None:
    if others := [f"{name}=" for name in options if name not in allowed]:
        raise InputError(
            f"{', '.join(others)} cannot be used with {source}, whose layout is fixed."
            f" It takes {', '.join(f'{name}=' for name in allowed)}"
        )


def _read(files: Files, source: Folder, encoding: str | None, imdb: Folder | None) -> Tables:
    for layout in _FORMATS.values():
        if layout.fits(files):
            tables = layout.read(files, encoding)
            return tables if imdb is None else _with_imdb(tables, imdb)
    raise InputError(
        f"{source} holds no data set in a known format: {', '.join(_FORMATS)}."
        " Read other tables, or a folder of their parts, with Dataset.from_files"
    )


def _with_imdb(tables: Tables, dumps: Folder) -> Tables:
    films: pa.Table = tables.items
    if not isinstance(films, pa.Table) or films.column_names != ["item", "title"]:
        raise InputError("imdb= needs the titles of MovieLens: u.item or movies.dat")
    alignment = align_with_imdb(dict(zip(*films.to_pydict().values(), strict=True)), dumps)
    if alignment.matched.empty:
        raise InputError(
            f"no film was found in {dumps}. Are the dumps whole?"
            f" The titles are {sample(films['title'])}"
        )
    facts = pa.Table.from_pandas(alignment.facts)
    return replace(tables, kg=facts, links=None, report=tables.report + alignment.report())
