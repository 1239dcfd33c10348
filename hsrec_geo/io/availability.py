"""Finds and reads the columns of an item table that say what may be recommended."""

import re

import numpy as np
import pyarrow as pa

from hsrec_geo.io.cells import NO, YES, by_value, flags, is_placeholder, matches
from hsrec_geo.io.names import plain, recognise, spaced
from hsrec_geo.io.numbers import parse_numbers
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.table import RawTable

_ON_SALE = (
    r"(^|/)(available|active|in.?stock|publish(ed)?|live|enabled|on.?sale|visible|low.?stock"
    r"|limited.?(stock|availability)|(on.?)?(back|pre).?order(ed)?)$"
)
_OFF_SALE = (
    r"(^|/)(unavailable|(not|no.longer).available|inactive|out.?of.?stock|sold.?out|discontinued"
    r"|archived|draft|deleted|disabled|retired|unpublished|delisted|hidden|trash|end.of.life)$"
)
_OWNER = r"((is|product|item|variant|currently) ?)*"
_STOCKED = re.compile(
    _OWNER
    + r"(availab(le|ility)|(in|has|en) ?stock|stock status|lieferbar|verfügbar|disponib(le|ile))"
    r"( (for sale|online|status))?"
)
_SHOWN = re.compile(
    _OWNER + r"(active|enabled|published|visible|for sale|(sell|purchas|order)able)"
)
_BARRED = re.compile(
    _OWNER
    + r"(discontinued|unavailable|not available|out ?of ?stock|oos|sold ?out|deleted|archived"
    r"|disabled|inactive|hidden|retired|draft|delisted)( at| on| date)?"
)
_AMOUNT = r"(qty|quantity|units|level|count|total|current|available)"
_COUNT = re.compile(
    rf"{_OWNER}({_AMOUNT} )?(in )?(stock|inventory|on hand|(lager)?bestand)( {_AMOUNT}| on hand)?"
    rf"|{_AMOUNT} available|available {_AMOUNT}"
)
_STATUS = re.compile(r"status|state|life ?cycle")
ADVICE = 'Name the right column with available_column=, or none with available_column=""'
_OVERSOLD = re.compile(r"inventory policy|back ?order")


def is_named(column: str) -> bool:
    """Whether a column's name says that it is about stock, whatever it holds."""
    return any(name.fullmatch(spaced(column)) for name in (_STOCKED, _COUNT))


def choose_availability(table: RawTable, relation: dict[str, str], schema: Schema) -> list[str]:
    """Returns the column that was asked for, or else all whose names or values say what is on sale.

    Args:
        table: The item table.
        relation: Its columns that have no other use, with the names that `schema` has for them.
        schema: What the user asked for, and what was chosen for earlier tables.
    """
    uses, asked = schema.item_columns, schema.available_column
    if asked and (column := recognise(relation, (plain(asked),))):
        return [column]
    known = {plain(name) for name, use in uses.items() if use == "availability"}
    if asked and plain(asked) not in known:
        table.lacks(f'column "{asked}"', "Check available_column=")
    if asked == "":
        return []
    found = [c for c, name in relation.items() if name not in uses and _tells(table, c)]
    # A count of zero says less than a shop's own verdict, and nothing if stock is not tracked.
    stated = any(_STOCKED.fullmatch(spaced(column)) for column in found)
    for column in list(filter(_is_count, found)):
        if stated or not (uses or (parse_numbers(table.values(column)) > 0).any()):
            found.remove(column)
    return [column for column in relation if plain(column) in known] + found


def _tells(table: RawTable, column: str) -> bool:
    if is_named(column):
        return True
    name, text = spaced(column), table.values(column).drop_null()
    if _SHOWN.fullmatch(name) or _BARRED.fullmatch(name):
        # Under "published" may stand a year.
        clear = (_verdicts(text, name) != 0) & ~(abs(parse_numbers(text)) > 1)
        return bool(2 * clear.sum() >= len(text))
    if _is_count(column):  # It may be the size of a pack, which is never zero.
        return bool((parse_numbers(text) == 0).any())
    if len(values := text.unique()) > 20:
        return False
    on, off = matches(values, _ON_SALE), matches(values, _OFF_SALE)
    known = len(values) > 0 and (on | off).all()
    return bool((off.any() or known) if _STATUS.search(name) else known and on.any() and off.any())


def _is_count(column: str) -> bool:
    name = spaced(column)
    counted = name in ("qty", "quantity") or _COUNT.fullmatch(name)
    return bool(counted and not _STOCKED.fullmatch(name))


def _verdicts(text: pa.Array, name: str) -> np.ndarray:
    """Returns 1 for a cell that says "on sale", -1 for one that says "not", and 0 for the rest."""
    count = parse_numbers(text)
    yes, no = matches(text, YES) | (count > 0), matches(text, NO) | (count <= 0)
    if _BARRED.fullmatch(name):
        yes, no = no, yes | matches(text, r"\b(19|20)\d\d\b")
    return np.select([no | matches(text, _OFF_SALE), yes | matches(text, _ON_SALE)], [-1, 1])


def read_verdicts(
    table: RawTable, column: str, parent: np.ndarray, listed: np.ndarray
) -> np.ndarray:
    """Reads yes or no, a count in stock, or a status, as 1 or -1. An empty cell is 0.

    Args:
        table: The item table.
        column: One of its columns.
        parent: The row of each row's parent, without which it is not on sale, or else its own.
        listed: Marks the rows that are items.
    """
    text = table.text(column)
    verdict = by_value(text, lambda values: _verdicts(values, spaced(column)), 0)
    unclear = (verdict == 0) & listed & flags(text.is_valid())
    if unclear.any() and (bad := unclear & ~is_placeholder(text)).any():
        table.refuse(column, bad, f"is neither yes nor no. {ADVICE}")
    if not _is_count(column):
        return np.where(verdict[parent] < 0, -1, verdict)
    for other in table.columns:
        if _OVERSOLD.search(spaced(other)):
            verdict[matches(table.values(other), f"{YES}|^(continue|notify)$")] = 1
    return verdict
