"""Opens a data set by its name or its folder."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias, TypeVar

import pyarrow as pa

from hsrec_geo.data import Corpus
from hsrec_geo.datasets.amazon import read_amazon
from hsrec_geo.datasets.files import Files, files_in, unzip
from hsrec_geo.datasets.imdb import ImdbAlignment, align_with_imdb
from hsrec_geo.datasets.kgat import read_kgat
from hsrec_geo.datasets.movielens import read_movielens
from hsrec_geo.datasets.named import is_named, look_up
from hsrec_geo.datasets.originals import gather
from hsrec_geo.datasets.recbole import read_recbole
from hsrec_geo.datasets.tables import Tables
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io import Source
from hsrec_geo.io.cells import sample
from hsrec_geo.transforms import entity_core

C = TypeVar("C", bound=Corpus)
Folder: TypeAlias = str | os.PathLike[str]

_FORMATS: dict[Callable[[Files], Tables | None], str] = {
    read_recbole: "RecBole (NAME.inter)",
    read_kgat: "KGAT (train.txt and test.txt)",
    read_movielens: "MovieLens (u.data, ratings.dat or ratings.csv)",
    read_amazon: "Amazon (reviews_NAME_5.json.gz, NAME_5.json.gz or ratings_NAME.csv)",
}
_TABLES = ["kg", "items", "links"]
_OPTIONS = ["require_facts", "min_count", "min_triples", "min_rating", *_TABLES, "imdb", "features"]
# Only RecBole leaves the columns to whoever wrote the files.
_RECBOLE_OPTIONS = ["target", "date_format"] + [
    f"{role}_column" for role in ("user", "item", "time", "rating", "order", "type", "quantity")
]


def load(from_files: Callable[..., C], source: Folder, root: Folder | None, **reading: Any) -> C:
    """Does the work of ``Dataset.load``, by way of ``Dataset.from_files``."""
    reading = {name: value for name, value in reading.items() if value is not None}
    if {"kg", "imdb"} <= reading.keys():
        raise InputError("--kg and --imdb each replace the graph: give one of them")
    path = user_path(source)
    with TemporaryDirectory() as scratch:
        if not path.exists() or (isinstance(source, str) and is_named(source)):
            name = source if isinstance(source, str) else path.as_posix()
            files, protocol = _named_files(name, root, reading, Path(scratch))
        else:
            files, protocol = _folder_files(path, root, reading, Path(scratch)), {}
        reading = protocol | reading
        tables = _with_own_tables(_read(files, source), reading)
        min_triples = reading.pop("min_triples", None)
        data = from_files(tables.events, tables.kg, tables.items, tables.links, **reading)
    data = replace(data, report=tables.report + data.report)
    return entity_core(data, min_triples) if min_triples else data


def _named_files(
    name: str, root: Folder | None, reading: dict[str, Any], scratch: Path
) -> tuple[Files, dict[str, Any]]:
    """Returns the files that are needed, and the protocol."""
    named = look_up(name)
    _check_options(reading, _OPTIONS, name)
    downloads = [named.events] if reading.keys() & {"kg", "imdb"} else [named.events, named.graph]
    folder = None if root is None else user_path(root)
    return gather(named.name, downloads, folder, scratch), named.protocol


def _folder_files(
    folder: Path, root: Folder | None, reading: dict[str, Any], scratch: Path
) -> Files:
    if folder.is_file():
        raise InputError(
            f"{folder} is a file: unpack an archive, or read a table with Dataset.from_files"
        )
    files = dict(files_in(folder))
    if root is not None:
        raise InputError(f"--root goes with the name of a data set, but {folder} is a folder")
    recbole = any(name.endswith(".inter") for name in files)
    _check_options(reading, _OPTIONS + _RECBOLE_OPTIONS if recbole else _OPTIONS, folder)
    if "kg_final.txt.zip" in files and "kg_final.txt" not in files:  # As KGAT publishes it.
        files["kg_final.txt"] = unzip(files["kg_final.txt.zip"], "kg_final.txt", scratch)
    return files


def _check_options(reading: dict[str, Any], allowed: list[str], source: Folder) -> None:
    def flag(name: str) -> str:
        return "--" + name.replace("_", "-")

    if others := [flag(name) for name in reading if name not in allowed]:
        raise InputError(
            f"{', '.join(others)} cannot be used with {source}, whose layout is fixed."
            f" It takes {', '.join(map(flag, allowed))}"
        )


def _read(files: Files, source: Folder) -> Tables:
    for read in _FORMATS:
        if tables := read(files):
            return tables
    raise InputError(
        f"{source} holds no data set in a known format: {', '.join(_FORMATS.values())}."
        " For other tables, name the file of events"
    )


def _with_own_tables(tables: Tables, reading: dict[str, Any]) -> Tables:
    """Moves the user's tables out of ``reading``, into the place of the data set's own."""
    own: dict[str, Any] = {name: reading.pop(name) for name in _TABLES if name in reading}
    if "imdb" in reading:
        alignment = _align(tables.items, reading.pop("imdb"))
        own |= {"kg": alignment.facts, "report": tables.report + alignment.report()}
    if "kg" in own:
        own.setdefault("links", None)
    return replace(tables, **own)


def _align(films: Source | None, dumps: Folder) -> ImdbAlignment:
    if not isinstance(films, pa.Table) or films.column_names != ["item", "title"]:
        raise InputError("--imdb needs the titles of MovieLens: u.item or movies.dat")
    alignment = align_with_imdb(dict(zip(*films.to_pydict().values(), strict=True)), dumps)
    if alignment.matched.empty:
        raise InputError(
            f"no film was found in {dumps}. Are the dumps whole?"
            f" The titles are {sample(films['title'])}"
        )
    return alignment
