"""Finds films in IMDb's dumps by title and year, and takes their facts from there."""

import html
import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.datasets.files import Files, among, attribute_triples, files_in, scan
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io import DropReport
from hsrec_geo.io.cells import TEXT, sample

_NEEDED = ("title.basics.tsv", "title.crew.tsv", "title.principals.tsv", "name.basics.tsv")
_KINDS = ("movie", "tvMovie", "video", "tvMiniSeries", "tvSpecial", "short", "tvShort")
_NOTHING = r"\N"
_YEAR = re.compile(r"\((\d{4})(?:[-\u2013]\d*)?\)(?!.*\(\d{4})")
_BRACKETED = re.compile(r"\((?:a\.?k\.?a\.? )?([^()]*)\)")
_LATE_ARTICLE = re.compile(
    r"^(.+), (the|an?|l[ae]s?|l'|los?|el|il?|gli|un[eao]?|de[nrt]?|die|das|eine?|en|het|os?|as)"
    r"(?=:|$)",
    re.IGNORECASE,
)
# What Unicode does not take apart into a plain letter and an accent.
_SPELLED = {"&": "and", "ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d"}


@dataclass(frozen=True, eq=False, repr=False)
class ImdbAlignment:
    """Which of IMDb's films each item is. Every item is in one of the first three tables.

    Attributes:
        matched: ``item``, ``title``, ``tconst``, ``imdb_title`` and ``imdb_year``.
        ambiguous: The same columns, with a row for each of the films that fit an item equally well.
        unmatched: ``item`` and ``title``.
        facts: The genres, directors and actors of the matched items, as triples for ``kg=``.
    """

    matched: pd.DataFrame
    ambiguous: pd.DataFrame
    unmatched: pd.DataFrame
    facts: pd.DataFrame

    def __repr__(self) -> str:
        return f"ImdbAlignment({self._counts()})"

    def report(self) -> DropReport:
        """Returns the outcome as notes for a data set's summary."""
        report = DropReport()
        report.note(f"Films looked up in IMDb: {self._counts()}")
        for what, films in {"Unmatched": self.unmatched, "Ambiguous": self.ambiguous}.items():
            if len(films):
                report.note(f"{what} in IMDb, and so without facts: {sample(films['title'])}")
        return report

    def _counts(self) -> str:
        return (
            f"{len(self.matched):,} matched, {len(self.unmatched):,} unmatched,"
            f" {self.ambiguous['item'].nunique():,} ambiguous"
        )


def align_with_imdb(titles: Mapping[Any, str], folder: str | os.PathLike[str]) -> ImdbAlignment:
    """Matches films by any of their titles and by their year, give or take one.

    Of several that fit, a long film beats a short. Then come the exact year, the film that fits
    more of the item's names, a main title before an alternative, and cinema before television.
    What is still tied is ambiguous, and gets no facts.

    Args:
        titles: Each item's title with its year, such as ``Matrix, The (1999)``.
        folder: Holds ``title.basics``, ``title.crew``, ``title.principals``, ``name.basics`` and,
            for alternative titles, ``title.akas``, each as ``.tsv.gz`` or ``.tsv``.
    """
    files = files_in(user_path(folder))
    if missing := [name for name in _NEEDED if name not in files]:
        addresses = ", ".join(f"https://datasets.imdbws.com/{name}.gz" for name in missing)
        raise InputError(f"{folder} lacks some of IMDb's dumps. Put these there: {addresses}")
    items = pd.DataFrame({"item": list(map(str, titles)), "title": list(dict(titles).values())})
    best = items.merge(_best(_candidates(_names(items), files)), on="item")
    tied = best.duplicated("item", keep=False)
    shown = ["item", "title", "tconst", "imdb_title", "imdb_year"]
    return ImdbAlignment(
        best.loc[~tied, shown].reset_index(drop=True),
        best.loc[tied, shown].reset_index(drop=True),
        items[~items["item"].isin(best["item"])].reset_index(drop=True),
        _facts(best[~tied], files),
    )


def _names(items: pd.DataFrame) -> pd.DataFrame:
    """Returns a row for each name of each item that has a year: ``item``, ``year`` and ``key``."""
    parsed = zip(items["item"], map(parse_title, items["title"].fillna("")), strict=True)
    rows = [(item, year, name) for item, (names, year) in parsed if year for name in names]
    if not rows:
        raise InputError(
            f'no title has a year, as "Matrix, The (1999)" does: {sample(items["title"])}'
        )
    names = pd.DataFrame(rows, columns=["item", "year", "key"])
    return names.assign(key=title_keys(pa.array(names["key"], TEXT)).to_pandas()).drop_duplicates()


def _candidates(names: pd.DataFrame, files: Files) -> pd.DataFrame:
    """Pairs each name with the films that bear it, of about its year."""
    years = {str(year + gap) for year in names["year"] for gap in (-1, 0, 1)}
    is_film, is_of_years = among("titleType", _KINDS), among("startYear", years)
    films = scan(
        files["title.basics.tsv"],
        ["tconst", "titleType", "primaryTitle", "originalTitle", "startYear", "genres"],
        lambda rows: pc.and_(is_film(rows), is_of_years(rows)),
        headed=True,
    )
    sources = [(films, "tconst", title, False) for title in ("primaryTitle", "originalTitle")]
    if path := files.get("title.akas.tsv"):
        akas = scan(path, ["titleId", "title"], among("titleId", films["tconst"]), headed=True)
        sources.append((akas, "titleId", "title", True))

    found, is_wanted = [], among("key", names["key"])
    for table, tconst, title, alternative in sources:
        keyed = pa.table({"tconst": table[tconst], "key": title_keys(table[title])})
        found.append(keyed.filter(is_wanted(keyed)).to_pandas().assign(alternative=alternative))
    pairs = names.merge(pd.concat(found), on="key")
    pairs = pairs.merge(films.filter(among("tconst", pairs["tconst"])(films)).to_pandas())
    pairs = pairs.assign(imdb_title=pairs["primaryTitle"], imdb_year=pairs["startYear"].astype(int))
    return pairs[(pairs["imdb_year"] - pairs["year"]).abs() <= 1]


def _best(pairs: pd.DataFrame) -> pd.DataFrame:
    """Keeps, for each item, the films that no other fits better."""
    flaws = pd.DataFrame(
        {
            "short": pairs["titleType"].isin(["short", "tvShort"]),
            "other_year": pairs["imdb_year"] != pairs["year"],
            "fewer_names": -pairs.groupby(["item", "tconst"])["key"].transform("nunique"),
            "alternative": pairs["alternative"],
            "not_cinema": pairs["titleType"] != "movie",
        }
    )
    rank = flaws.groupby(list(flaws)).ngroup()
    best = pairs[rank == rank.groupby(pairs["item"]).transform("min")]
    return best.drop_duplicates(["item", "tconst"]).sort_values("tconst")


def _facts(matched: pd.DataFrame, files: Files) -> pd.DataFrame:
    is_matched = among("tconst", matched["tconst"])
    is_acting = among("category", ["actor", "actress"])
    crew = scan(files["title.crew.tsv"], ["tconst", "directors"], is_matched, headed=True)
    cast = scan(
        files["title.principals.tsv"],
        ["tconst", "nconst", "category"],
        lambda rows: pc.and_(is_matched(rows), is_acting(rows)),
        headed=True,
    )
    credits = [
        (row["tconst"], "director", person)
        for row in crew.to_pylist()
        for person in row["directors"].split(",")
        if person != _NOTHING
    ] + [(row["tconst"], "actor", row["nconst"]) for row in cast.to_pylist()]
    names = _people({person for *_, person in credits}, files["name.basics.tsv"])

    facts = [(film, relation, names.get(person, person)) for film, relation, person in credits]
    for film, genres in zip(matched["tconst"], matched["genres"], strict=True):
        facts += [(film, "genre", genre) for genre in genres.split(",") if genre != _NOTHING]
    items = matched.groupby("tconst")["item"].agg(list).to_dict()
    return attribute_triples(
        (item, relation, value) for film, relation, value in facts for item in items[film]
    ).to_pandas()


def _people(ids: set[str], path: Path) -> dict[str, str]:
    """Returns each person's name, with their id if they have a namesake."""
    people = scan(path, ["nconst", "primaryName"], among("nconst", ids), headed=True)
    names = dict(zip(*people.to_pydict().values(), strict=True))
    count = Counter(names.values())
    return {id_: name if count[name] == 1 else f"{name} ({id_})" for id_, name in names.items()}


def parse_title(title: str) -> tuple[list[str], int | None]:
    """Returns the names that a title gives a film, and its year.

    Example:
        >>> parse_title("Tin Drum, The (Blechtrommel, Die) (1979)")[0][:2]
        ['The Tin Drum', 'Die Blechtrommel']
    """
    title = html.unescape(title)
    year = _YEAR.search(title)
    whole = title[: year.start()] if year else title
    # Brackets may hold another title, or be part of the only one: "(500) Days of Summer".
    written = [
        name.strip() for name in (_BRACKETED.sub("", whole), *_BRACKETED.findall(whole), whole)
    ]
    names = [_LATE_ARTICLE.sub(r"\2 \1", name) for name in written] + written
    return list(dict.fromkeys(filter(None, names))), int(year[1]) if year else None


def title_keys(titles: pa.Array) -> pa.Array:
    """Reduces titles to their letters and digits, without case or accents."""
    keys = pc.utf8_lower(pc.utf8_normalize(titles, "NFKD"))
    for sign, letters in _SPELLED.items():
        keys = pc.replace_substring(keys, sign, letters)
    keys = pc.replace_substring_regex(keys, r"[^\pL\pN]+", "")
    return pc.if_else(pc.equal(keys, ""), titles, keys)  # A film may be called "$".
