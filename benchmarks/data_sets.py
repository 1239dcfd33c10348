"""The data sets that the benchmarks run on, and the flags that choose among them."""

import argparse
from collections.abc import Collection
from pathlib import Path

from hsrec_geo import Dataset

# Events and facts, under the folder that `--data` names. All are cut as in the papers.
DATA_SETS = {
    "ml-100k": ("ml-100k/u.data", "ml-100k-imdb/kg.tsv"),
    "ml-1m": ("ml-1m/interactions.tsv.gz", "ml-1m-imdb/kg.tsv"),
    "beauty": ("amazon-beauty/interactions.tsv", "amazon-beauty/kg.tsv"),
}
# These are measured for accuracy alone.
SPORTS = "amazon-sports/interactions.tsv.gz", "amazon-sports/kg.tsv.gz"
DIGINETICA = "diginetica/train.tsv.gz", "diginetica/test.tsv.gz"
TITLES = {"beauty": "amazon-beauty/items.tsv"}


def load(name: str, root: Path | None) -> Dataset:
    """The 5-core of those items of a data set that have facts, or Diginetica as it is split.

    It comes from the files of `DATA_SETS`, or else from the original files, which are downloaded
    if there is no `root`.
    """
    if root and name == "diginetica":
        train, test = (root / file for file in DIGINETICA)
        return Dataset.from_splits(train, test=test, user_column="session_id")
    files = [root / file for file in (DATA_SETS | {"sports": SPORTS}).get(name, ()) if root]
    if not (root and files and all(file.exists() for file in files)):
        return Dataset.load(name, root=root)
    titles = root / TITLES[name] if name in TITLES else None
    return Dataset.from_files(*files, titles, require_facts=True, min_count=5)


def file_arguments(name: str, root: Path) -> list[str]:
    """What makes a command read the events and facts of `DATA_SETS`, and cut them as `load`."""
    events, facts = (root.resolve() / file for file in DATA_SETS[name])
    return [str(events), f"--kg={facts}", "--require-facts", "--min-count=5"]


def options(description: str | None, pieces: Collection[str] = ()) -> argparse.ArgumentParser:
    """A command line that chooses among the data sets, and among the pieces if there are any."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    parser.add_argument("--name", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    if pieces:
        parser.add_argument("--only", nargs="+", choices=pieces, default=list(pieces))
    return parser
