"""The usual names of columns."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

Names = Mapping[str, tuple[str, ...]]
"""For each role that a column can play, its names as :func:`plain` spells them, best first."""


def _ids(*nouns: str) -> tuple[str, ...]:
    suffixes = ("id", "no", "number", "code", "key", "")
    return tuple(noun + suffix for suffix in suffixes for noun in nouns)


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_ITEM = _ids(
    *_words("item product sku movie film article book track song video game stock asin isbn")
) + _words("lineitemsku variantsku productsku parentasin tconst iid")

EVENTS: Names = {
    "user": _ids(*_words("user customer client visitor member reviewer buyer shopper account"))
    + _words("uid custid customeremail email username customername"),
    "item": _ITEM + _words("itemname productname lineitemname title movietitle"),
    "time": _words(
        "timestamp eventtimestamp eventtime unixreviewtime datetime orderdatetime ordertime"
        " orderdate orderedat purchasedate purchasetime purchasedat invoicedate transactiondate"
        " transactiontime eventdate createdat date time ts unixtime epoch created day tdat"
    ),
    "rating": _words("rating ratings stars overall score sentiment sentimentlabel"),
    "order": _ids(*_words("order invoice basket transaction receipt")),
    "type": _words("eventtype event eventname action behavior behaviour behaviortype")
    + _words("interactiontype interaction actiontype activity type"),
    "quantity": _words("quantity qty lineitemquantity orderquantity units"),
    "session": _ids("session", "usersession", "visit"),
}
ITEMS: Names = {
    "item": (*_ITEM, "id"),
    "title": _words("title primarytitle movietitle producttitle productname itemname name label"),
    "available": _words("available isavailable availability instock stock active isactive"),
    "unavailable": _words("discontinued isdiscontinued unavailable outofstock soldout deleted"),
}
TRIPLES: Names = {
    "head": _ids("head", "subject", "source", "src", "from", "h", "s") + _ITEM,
    "relation": _ids("relation", "predicate", "rel", "property", "attribute", "type", "r", "p"),
    "tail": _ids("tail", "object", "target", "dst", "to", "value", "entity", "t", "o"),
}
LINKS: Names = {
    "item": _ITEM,
    "entity": _ids("entity", "freebase", "wikidata", "node", "kg", "uri"),
}
FEATURES: Names = {"item": ITEMS["item"], "vector": _words("vector embedding")}


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Spells ``Customer ID``, ``customerId`` and RecBole's ``customer_id:token`` alike."""
    return re.sub(
        r":(token|float)(_seq)?$|[\W_]", "", unicodedata.normalize("NFKC", name).casefold()
    )


def recognise(columns: Iterable[str], usual: tuple[str, ...]) -> str | None:
    """Returns the column that has the best of the usual names, if any has one."""
    found = [column for column in columns if plain(column) in usual]
    return min(found, key=lambda column: usual.index(plain(column)), default=None)


def every_name(names: Names, *more: str | None) -> frozenset[str]:
    """Returns all the names by which a header row can be known."""
    return _all_of(*names.values()).union(plain(name) for name in more if name)


@lru_cache
def _all_of(*names: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*names)
