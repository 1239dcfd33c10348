"""The data sets that have a name: where their files are, and how their papers cut them."""

import difflib
from dataclasses import dataclass
from typing import Any

from hsrec_geo.datasets.amazon import EXTRA_FILE, FREEBASE_FILES
from hsrec_geo.datasets.downloads import Download
from hsrec_geo.errors import InputError


@dataclass(frozen=True)
class Named:
    """A published data set.

    Attributes:
        name: What it is called, and its folder in the cache.
        events: The file of its events.
        graph: The file of its facts.
        protocol: The filters that it gets, as options of ``Dataset.load``.
    """

    name: str
    events: Download
    graph: Download
    protocol: dict[str, Any]


_GROUPLENS = "https://files.grouplens.org/datasets/movielens"
_GITHUB = "https://raw.githubusercontent.com"
_AMAZON_2014 = "https://snap.stanford.edu/data/amazon/productGraph/categoryFiles"
_AMAZON_2018 = "https://mcauleylab.ucsd.edu/public_datasets/data/amazon_v2"

_IN_BOTH = """
    Automotive Books CDs_and_Vinyl Cell_Phones_and_Accessories Clothing_Shoes_and_Jewelry
    Digital_Music Electronics Grocery_and_Gourmet_Food Home_and_Kitchen Kindle_Store Movies_and_TV
    Musical_Instruments Office_Products Patio_Lawn_and_Garden Pet_Supplies Sports_and_Outdoors
    Tools_and_Home_Improvement Toys_and_Games Video_Games
"""
_IN_2014 = "Amazon_Instant_Video Apps_for_Android Baby Beauty Health_and_Personal_Care"
_IN_2018 = """
    AMAZON_FASHION All_Beauty Appliances Arts_Crafts_and_Sewing Gift_Cards Industrial_and_Scientific
    Luxury_Beauty Magazine_Subscriptions Prime_Pantry Software
"""

_CORE = {"min_count": 5}
_DESCRIBED_CORE = _CORE | {"require_facts": True}
_SETS = [
    Named(
        "ml-100k",
        Download(
            f"{_GROUPLENS}/ml-100k.zip",
            "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
            ("u.data", "u.item"),
        ),
        Download(
            f"{_GITHUB}/sunzhuntu/Recurrent-Knowledge-Graph-Embedding"
            "/e24252e4850d18aa70a7c8847dbe01819711b07d/data/ml/auxiliary.txt",
            "9ebc9fd127ae941926deeae2ec4f02693d3d68dd9debdf0cc63f2587d44908d3",
        ),
        _DESCRIBED_CORE,
    ),
    Named(
        "ml-1m",
        Download(
            f"{_GROUPLENS}/ml-1m.zip",
            "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
            ("ratings.dat", "movies.dat"),
        ),
        Download(
            f"{_GITHUB}/hoyeoplee/MeLU"
            "/f70c8ff91471193cd598bc241c6b0f22665f6375/movielens/ml-1m/movies_extrainfos.dat",
            "18432b1713b66a5262c11f6d929801a6e6f414d861cd2adf191dfba61e45c74d",
        ),
        _DESCRIBED_CORE,
    ),
    Named(
        "amazon-book",
        Download(f"{_AMAZON_2014}/ratings_Books.csv"),
        Download(
            "https://recbole.s3-accelerate.amazonaws.com/KGDatasets/Amazon-book-KG.zip",
            members=FREEBASE_FILES,
            optional=(EXTRA_FILE,),
        ),
        _DESCRIBED_CORE | {"min_triples": 3},
    ),
    *(
        Named(
            f"amazon-2014/{name}",
            Download(f"{_AMAZON_2014}/reviews_{name}_5.json.gz", stand_in=f"ratings_{name}.csv"),
            Download(f"{_AMAZON_2014}/meta_{name}.json.gz"),
            _CORE,
        )
        for name in f"{_IN_BOTH} {_IN_2014}".split()
    ),
    *(
        Named(
            f"amazon-2018/{name}",
            Download(f"{_AMAZON_2018}/categoryFilesSmall/{name}_5.json.gz"),
            Download(f"{_AMAZON_2018}/metaFiles2/meta_{name}.json.gz"),
            _CORE,
        )
        for name in f"{_IN_BOTH} {_IN_2018}".split()
    ),
]
NAMED = {named.name.casefold(): named for named in _SETS}
NAMED["beauty"] = NAMED["amazon-2014/beauty"]
_NAMES = "ml-100k, ml-1m, amazon-book, beauty, amazon-2014/CATEGORY and amazon-2018/CATEGORY"


def is_named(text: str) -> bool:
    """Tells whether a text is a data set's name, or that of an edition of Amazon and a category.

    Example:
        >>> is_named("ml-100k"), is_named("amazon-2018/Gift_Cards"), is_named("./ml-100k")
        (True, True, False)
    """
    edition, _, category = text.casefold().partition("/")
    is_category = edition in ("amazon-2014", "amazon-2018") and category.isidentifier()
    return is_category or text.casefold() in NAMED


def look_up(text: str) -> Named:
    """Returns the data set of a name, whatever its case."""
    if text.casefold() in NAMED:
        return NAMED[text.casefold()]
    nearest = difflib.get_close_matches(text.casefold(), NAMED, n=3)
    guesses = " or ".join(NAMED[name].name for name in nearest)
    advice = f"Did you mean {guesses}?" if nearest else f"The names are {_NAMES}"
    raise InputError(f'"{text}" is neither a folder nor the name of a data set. {advice}')
