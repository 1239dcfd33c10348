"""Reads MovieLens' own files, and the graphs that others have drawn from IMDb for its films."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from hsrec_geo.datasets.files import Files, Tables, attribute_triples, lines
from hsrec_geo.errors import InputError
from hsrec_geo.io import DropReport, Source
from hsrec_geo.io.names import EVENTS, ITEMS, every_name
from hsrec_geo.io.sources import read_table

Fact = tuple[str, str, str]

_FILMS = {"u.data": "u.item", "ratings.dat": "movies.dat", "ratings.csv": "movies.csv"}
_RATINGS = ["user", "item", "rating", "timestamp"]
# The last columns of u.item are flags, in this order.
_GENRES = (
    "unknown|Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy"
    "|Film-Noir|Horror|Musical|Mystery|Romance|Sci-Fi|Thriller|War|Western"
)
_RELATIONS = ("genre", "director", "actor")
# One line has a colon for its first bar, and one a capital letter.
_AUXILIARY = re.compile(r"id:(\d+)[|:]genre:(.*)\|director:(.*)\|actors:(.*)", re.IGNORECASE)


def fits(files: Files) -> bool:
    """Whether the files hold ratings as MovieLens names them."""
    return any(name in files for name in _FILMS)


def read(files: Files, encoding: str | None) -> Tables:
    """Reads ratings and titles. The graph is IMDb's if its file is there, or else the genres."""
    ratings = next(name for name in _FILMS if name in files)
    # GroupLens went from Latin-1 to UTF-8 with ML-10M, the first edition that has tags.
    is_early = ratings != "ratings.csv" and "tags.dat" not in files
    report, items, facts = DropReport(), None, []
    if path := files.get(_FILMS[ratings]):
        films = _rows(path, 3, encoding or ("latin-1" if is_early else None), report)
        items = pa.table({"item": [row[0] for row in films], "title": [row[1] for row in films]})
        facts = [(row[0], "genre", genre) for row in films for genre in _genres(row)]
    if path := files.get("auxiliary.txt"):
        facts = list(_auxiliary(path))
    elif path := files.get("movies_extrainfos.dat"):
        rows = _rows(path, 9, None, report)
        facts = [fact for row in rows for fact in _facts(row[0], row[5], row[6], row[8])]
    events = files[ratings] if ratings == "ratings.csv" else _ratings(files[ratings], report)
    return Tables(events, attribute_triples(facts) if facts else None, items, None, report)


def _ratings(path: Path, report: DropReport) -> Source:
    table = read_table(path, path.name, every_name(EVENTS), None, report)
    if table.headed or len(table.columns) != len(_RATINGS):
        return table
    return pa.table(list(map(table.column, table.columns)), _RATINGS)


def _rows(
    path: Path, width: int, encoding: str | None, report: DropReport
) -> list[tuple[str, ...]]:
    table = read_table(path, path.name, every_name(ITEMS, "genres"), encoding, report)
    if len(table.columns) < width:
        table.lacks(f"column {width}", "Use the file as it was published.")
    columns = (table.text(name).fill_null("").to_pylist() for name in table.columns)
    return list(zip(*columns, strict=True))


def _genres(film: tuple[str, ...]) -> list[str]:
    genres = _GENRES.split("|")
    if len(film) < len(genres):
        return film[2].split("|")
    return [genre for genre, flag in zip(genres, film[-len(genres) :], strict=True) if flag == "1"]


def _auxiliary(path: Path) -> Iterator[Fact]:
    for number, line in lines(path):
        if not (film := _AUXILIARY.fullmatch(line)):
            raise InputError(
                f'{path}, line {number}: "{line[:60]}" does not read as'
                ' "id:1|genre:...|director:...|actors:...". Use the file as it was published'
            )
        yield from _facts(*film.groups())


def _facts(item: str, *cells: str) -> Iterator[Fact]:
    for relation, cell in zip(_RELATIONS, cells, strict=True):
        yield from ((item, relation, value) for value in cell.split(",") if value != "N/A")
