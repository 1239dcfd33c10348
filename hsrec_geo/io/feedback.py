"""Finds and reads the column that says what kind of feedback each row is."""

import re
import unicodedata

import numpy as np
import pyarrow as pa

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import map_distinct, respelled, sample
from hsrec_geo.io.names import EVENTS, plain, spaced
from hsrec_geo.io.numbers import parse_ratings
from hsrec_geo.io.probe import Probe
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.table import RawTable

_VERBS = (
    "(page)?view|click|purchase|buy|bought|order|cart|checkout|like|love|hate|skip|play|watch|read"
    "|listen|share|save|fav(ou?rite)?|wish(list)?|bookmark|impression|hide|dismiss|ignore|thumb"
    "|(up|down)?vote|rate|review|comment|follow|download|convert|interest|seen|shown|sale|pv"
    "|kauf|klick|ansicht|achat|clic|vue|compra|vista"
)
_VERB = rf"(un|dis)?({_VERBS})(s|d|e[sd]|ped|ing)?"
_FEEDBACK = re.compile(rf"\b{_VERB}\b|^(up|down|positive|negative)$")
_UNDONE = re.compile(r"return|refund|cancel")
_FLAG_NAME = re.compile(rf"(is |was |has |did )?(not )?{_VERB}")
_LABEL_NAME = re.compile(r"(is|was|has|did)?(label|click(ed)?|target|y)")
_NOUNS = (
    "feedback|reaction|response|verb|signal|vote|swipe|outcome|engagement|interaction|action"
    "|behaviou?r|activity|event|kind|thumbs?|preference|opinion"
)
_TYPE_NAME = re.compile(rf"(user |type of )?({_NOUNS})( ({_NOUNS}|type|name|code|value))?")
_CONTEXT_NAME = re.compile(
    r"\b(device|platform|channel|source|medium|referr?er|page|screen|placement|section|store|method"
    r"|payment|shipping|delivery|sort|category|genre|title|campaign|query|url)\b"
)
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_MOST_TYPES, _MOST_CODES = 50, 5


def choose_type(probe: Probe) -> str | None:
    """Returns the column of event types, by its name, its values or the types to predict."""
    usual, wanted = probe.named("type"), set(map(_normalised, probe.asked.target))
    few = [c for c in probe.free if c not in usual and 0 < len(probe.values(c)) <= _MOST_TYPES]
    found = [column for column in few if _is_feedback(probe, column)]
    found.sort(key=lambda column: not _LABEL_NAME.fullmatch(plain(column)))
    # Any column of numbers may hold a 1.
    for column in usual + found + ([] if all(map(str.isdecimal, wanted)) else few):
        if wanted.intersection(map(_normalised, probe.values(column).to_pylist())):
            return column
    # A column called "type" may be that of the product.
    usual = [c for c in usual if _feedback_share(probe, c) or not probe.describes(c, "item")]
    varied = [column for column in usual if len(probe.values(column)) > 1]
    return next(iter(varied + found + usual), None)


def _is_feedback(probe: Probe, column: str) -> bool:
    name, values = spaced(column), probe.values(column)
    rating = plain(column) in EVENTS["rating"] and np.isfinite(parse_ratings(values)).any()
    counted = plain(column) in EVENTS["order"] + EVENTS["quantity"]
    if rating or counted or _CONTEXT_NAME.search(name):
        return False
    if _is_label(probe.table, column, values.to_pylist()):
        return True
    share = _feedback_share(probe, column)
    if probe.filled(column) < 0.5 or (share < 1 and probe.describes(column, "item")):
        return False
    if len(values) == 1:  # Purchases may be too rare for a sample.
        return share > 0 and len(probe.whole.values(column).unique().drop_null()) > 1
    truth = set(map(_normalised, values.to_pylist()))
    if truth == {"-1", "1"} or (_FLAG_NAME.fullmatch(name) and truth == {"0", "1"}):
        return True
    if _TYPE_NAME.fullmatch(name):
        most = _MOST_CODES if probe.share(column, r"^[-\d.]+$") == 1 else _MOST_TYPES
        return share > 0 or len(values) <= min(most, len(probe.table) / 2)
    return share > 0.5 or (share == 0.5 and not probe.describes(column, "user"))


def _feedback_share(probe: Probe, column: str) -> float:
    """Of a column's values, other than returns, the share that name an act of a user."""
    values = [spaced(value) for value in probe.values(column)[:_MOST_TYPES].to_pylist()]
    acts = [
        bool(_FEEDBACK.search(value if value.count(" ") < 2 else value.split()[-1]))
        for value in values
        if not _UNDONE.search(value)
    ]
    return sum(acts) / max(len(acts), 1)


def _is_label(table: RawTable, column: str, values: list[str]) -> bool:
    """Whether a column says yes for a positive, and no for a negative."""
    truth = set(map(_normalised, values))
    named = (
        _LABEL_NAME.fullmatch(plain(column)) if table.headed else column == "3" and truth - {"1"}
    )
    return bool(named) and "1" in truth and truth <= {"1", "0", "-1"}


def read_types(
    table: RawTable, column: str | None, schema: Schema
) -> tuple[pa.Array | None, list[str]]:
    """Returns each event's type, and the types that are predicted."""
    if column is None:
        if schema.target and not schema.settled:
            table.lacks("event type column for target=", "Name it with type_column=")
        return None, schema.target
    kind, types = table.coded_ids(column), schema.target
    found = kind.dictionary
    limits.EVENT_TYPES.check(len(found), f'{table.name}: column "{column}"')
    # "Purchase" must not pass for another type than "purchase".
    spelling = {_normalised(name): name for name in types}
    if not (types or schema.settled) and _is_label(table, column, found.to_pylist()):
        spelling, types = {"1": "1", "0": "0"}, ["1"]
    kind = respelled(kind, map_distinct(found, lambda name: spelling.get(_normalised(name), name)))
    if schema.settled:
        return kind, types

    names = sorted({spelling.get(_normalised(name), name) for name in found.to_pylist()})
    types = [spelling[_normalised(name)] for name in types] or (names if len(names) == 1 else [])
    holds = f"holds the event types {sample(names, 20)}" if names else "is empty"
    listing = f'{table.name}: column "{column}" {holds}'
    if not types:
        advice = 'Name those to predict with target=, or ignore the column with type_column=""'
        raise InputError(f"{listing}. {advice}")
    if absent := [name for name in types if name not in names]:
        raise InputError(f"{listing}, but target= names {sample(absent)}")
    return kind, types


def _normalised(name: str) -> str:
    word = unicodedata.normalize("NFKC", name).casefold().rstrip(".").removesuffix(".0")
    return _TRUTH.get(word, word)
