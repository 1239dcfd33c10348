"""The usual names of columns."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

Names = Mapping[str, tuple[str, ...]]
"""For each role that a column can play, its names as :func:`plain` spells them, best first."""

SPAN_NAME = re.compile(
    r"dur|dwell|spent|length|watch|play|read|view|listen|run|total|wait|lead|response|session|life"
)
"""Marks the name of a length of time, as :func:`spaced` spells it."""

_ID = re.compile(r"(id|no|number|code|key|sku|asin|isbn|email)$")


def _ids(*nouns: str) -> tuple[str, ...]:
    suffixes = ("id", "no", "number", "code", "key", "")
    return tuple(noun + suffix for suffix in suffixes for noun in nouns)


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


ITEM_NOUNS = _words(
    "item product sku movie film article book track song video game stock asin isbn"
)
ITEM_IDS = _ids(*ITEM_NOUNS) + _words("lineitemsku variantsku productsku parentasin tconst iid aid")

# Each role is looked for among the columns that those above it have left.
EVENTS: Names = {
    "item": ITEM_IDS + _words("itemname productname lineitemname title movietitle"),
    "user": _ids(*_words("user customer client visitor member reviewer buyer shopper account"))
    + _words("uid custid customeremail email username customername"),
    "session": _ids("session", "usersession", "visit"),
    "time": _words(
        "timestamp eventtimestamp eventtime unixreviewtime datetime orderdatetime ordertime"
        " orderdate orderedat purchasedate purchasetime purchasedat invoicedate transactiondate"
        " transactiontime eventdate createdat date time ts unixtime epoch created day tdat"
    ),
    "type": _words("eventtype event eventname action behavior behaviour behaviortype")
    + _words("interactiontype interaction actiontype activity type"),
    "rating": _words("rating ratings stars overall score sentiment sentimentlabel"),
    "quantity": _words("quantity qty lineitemquantity orderquantity units"),
    "sequence": (),
    "order": _ids(*_words("order invoice basket transaction receipt")),
    "status": tuple(
        noun + word
        for noun in (*_words("order financial payment transaction line item booking post"), "")
        for word in ("status", "state")
    ),
    "title": (),
}
ITEMS: Names = {
    "item": (*ITEM_IDS, "id"),
    "title": _words("title primarytitle movietitle producttitle productname itemname name label"),
    "available": _words("available isavailable availability instock stock active isactive")
    + _words("discontinued isdiscontinued unavailable outofstock soldout deleted"),
}
TRIPLES: Names = {
    "head": _ids("head", "subject", "source", "src", "from", "h", "s") + ITEM_IDS,
    "relation": _ids("relation", "predicate", "rel", "property", "attribute", "type", "r", "p"),
    "tail": _ids("tail", "object", "target", "dst", "to", "value", "entity", "t", "o"),
}
LINKS: Names = {
    "item": ITEM_IDS,
    "entity": _ids("entity", "freebase", "wikidata", "node", "kg", "uri"),
}
FEATURES: Names = {"item": ITEMS["item"], "vector": _words("vector embedding")}


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Spells ``Customer ID``, ``customerId`` and RecBole's ``customer_id:token`` alike."""
    return re.sub(
        r":(token|float)(_seq)?$|[\W_]", "", unicodedata.normalize("NFKC", name).casefold()
    )


@lru_cache(maxsize=1024)
def spaced(name: str) -> str:
    """Spells ``Customer ID``, ``customerId`` and ``customer_id:token`` as ``customer id``."""
    name = re.sub(r":(token|float)(_seq)?$", "", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def ranked(columns: Iterable[str], usual: tuple[str, ...]) -> list[str]:
    """Returns the columns that have one of the usual names, the best first."""
    found = [column for column in columns if plain(column) in usual]
    return sorted(found, key=lambda column: usual.index(plain(column)))


def recognise(columns: Iterable[str], usual: tuple[str, ...]) -> str | None:
    """Returns the column that has the best of the usual names, if any has one."""
    return next(iter(ranked(columns, usual)), None)


def qualified(columns: Iterable[str], usual: tuple[str, ...], *, bare: bool = False) -> list[str]:
    """Returns the columns whose names only end in a usual one, such as ``billing_email``.

    Unless ``bare``, that ending must name an id: ``sort_order`` is no order.
    """
    rank = {}
    for column in columns:
        words = spaced(column).split()
        endings = ["".join(words[start:]) for start in range(1, len(words))]
        places = [usual.index(end) for end in endings if end in usual and (bare or _ID.search(end))]
        if places and plain(column) not in usual:
            rank[column] = min(places)
    return sorted(rank, key=rank.__getitem__)


def every_name(names: Names, *more: str | None) -> frozenset[str]:
    """Returns all the names by which a header row can be known."""
    return frozenset().union(*names.values(), (plain(name) for name in more if name))
