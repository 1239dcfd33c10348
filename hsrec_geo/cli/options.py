"""The options that several commands share."""

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from hsrec_geo.filenames import user_path

TABLES = {
    "kg": "facts: a table of head, relation and tail, N-Triples, or the folder of an OGB graph",
    "items": "an item table, whose columns become titles and facts",
    "links": "items, and the entities of --kg that they are",
    "features": "dense features of the items: Parquet with the columns item and vector",
}
HELD_OUT = {
    "valid": "your own validation events; DATA is then the training events",
    "test": "your own test events",
}
SPLITS = {
    "last-step": "each user's last order or timestamp",
    "last-event": "their last single event, as papers do",
    "80-10-10": "the last two tenths of their events",
    "global-time": "the latest events by one clock",
    "sessions": "the latest sessions, asked at every prefix",
    "given": "as the data's own files say",
}


def count(text: str) -> int:
    """A whole number from 1 up."""
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def path(text: str) -> Path:
    """A file or a folder. A shell leaves the ``~`` in ``--out=~/model`` as it is."""
    if not text:
        raise ArgumentTypeError("the name is empty")
    return user_path(text)


class _Parts(Action):
    """Stores a path, or a list of them if the flag is repeated."""

    def __call__(self, _: ArgumentParser, to: Namespace, value: Any, flag: Any = None) -> None:
        if earlier := getattr(to, self.dest):
            value = [*earlier, value] if isinstance(earlier, list) else [earlier, value]
        setattr(to, self.dest, value)


TABLE: dict[str, Any] = {"metavar": "FILE", "type": path, "action": _Parts}
"""What makes a flag take a table: a file, a folder, a pattern or ``-``, once for each part."""


def names(text: str) -> list[str]:
    """One name, or several with commas between them."""
    return [name.strip() for name in text.split(",") if name.strip()]


def setting(text: str) -> tuple[str, str]:
    """`KEY=VALUE` or `MODEL.KEY=VALUE`, as its two halves."""
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise ArgumentTypeError(f"{text!r} is not KEY=VALUE, such as epochs=20")
    model, dot, key = key.strip().rpartition(".")
    return model + dot + key.replace("-", "_"), value


def flag(name: str) -> str:
    """The flag for an argument of that name in Python."""
    return "--" + name.replace("_", "-")


def _column(meaning: str) -> dict[str, Any]:
    return {"metavar": "NAME", "help": meaning}


READING: dict[str, dict[str, Any]] = {
    "user_column": _column("who acted"),
    "item_column": _column("on which item"),
    "time_column": _column("when; without one, the order of the rows counts"),
    "rating_column": _column("a number that --min-rating applies to"),
    "order_column": _column("joins a user's rows into one basket"),
    "type_column": _column("view, purchase, return and so on"),
    "quantity_column": _column("a row with a negative one is never a positive"),
    "sequence_column": _column("orders the events of a session or a day, where times do not"),
    "status_column": _column("says which orders were cancelled or refunded"),
    "available_column": _column("the column of --items that says what may be recommended"),
    "target": {
        "metavar": "TYPE",
        "action": "extend",
        "type": names,
        "help": "the event types that are predicted and count as seen, such as cart,purchase",
    },
    "guest_ids": {
        "metavar": "ID",
        "action": "extend",
        "type": names,
        "help": 'the user ids that stand for guests, such as 0; "" says that none does',
    },
    "min_rating": {"metavar": "X", "type": float, "help": "drop the events that are rated lower"},
    "require_facts": {"action": "store_true", "help": "drop the items that have no facts"},
    "min_count": {
        "metavar": "N",
        "type": count,
        "help": "then keep the part in which all users and items have N events",
    },
    "date_format": {"metavar": "FORMAT", "help": "such as %%d/%%m/%%Y, or a unit: s, ms, us, ns"},
    "encoding": {"metavar": "NAME", "help": "of the text files, if not UTF-8: cp1252, utf-16, ..."},
}
"""The options of `Dataset.from_files`, under their names there."""

LOADING: dict[str, dict[str, Any]] = {
    "root": {
        "metavar": "DIR",
        "type": path,
        "help": "a named set's original files, which are otherwise downloaded once",
    },
    "imdb": {"metavar": "DIR", "type": path, "help": "IMDb's dumps, to give MovieLens its graph"},
    "min_triples": {"metavar": "N", "type": count, "help": "drop the entities with fewer facts"},
}
"""The further options of `Dataset.load`."""


def add_data(parser: ArgumentParser) -> None:
    """DATA, the tables that go with it, and how to read them."""
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs="+",
        help="events as CSV, TSV, JSON, Parquet, Feather or Excel: a file, several parts, their"
        " folder, or - for standard input. Or a data set's folder, or its name, such as ml-100k",
    )
    for name, meaning in (TABLES | HELD_OUT).items():
        parser.add_argument(f"--{name}", **TABLE, help=meaning)
    reading = parser.add_argument_group(
        "reading", 'Usual column names are found by themselves. The name "" turns a column off.'
    )
    loading = parser.add_argument_group("data sets", "These go with a name or a folder.")
    for group, options in ((reading, READING), (loading, LOADING)):
        for name, option in options.items():
            group.add_argument(flag(name), default=None, **option)


def add_split(parser: ArgumentParser) -> None:
    """Which events are held out."""
    meanings = "; ".join(f"{name}: {meaning}" for name, meaning in SPLITS.items())
    parser.add_argument(
        "--split",
        metavar="NAME",
        choices=SPLITS,
        help=f"what to hold out (default: given, else global-time, or without times last-step)."
        f" {meanings}",
    )


def add_model(parser: ArgumentParser) -> None:
    """One model and its settings."""
    parser.add_argument(
        "--model",
        metavar="NAME",
        help="hsrec (the default), hsrec-paper, sasrec, popular, ..., or your own module:Class",
    )
    add_settings(parser)
    parser.add_argument(
        "--devices",
        dest="settings",
        metavar="N",
        type=lambda text: ("devices", count(text)),
        action="append",
        help="train on N GPUs, or in N processes",
    )


def add_settings(parser: ArgumentParser, more: str = "") -> None:
    """`--set`. `more` ends its help."""
    parser.add_argument(
        "--set",
        dest="settings",
        metavar="KEY=VALUE",
        type=setting,
        action="append",
        default=[],
        help=f"a setting, such as dim, epochs, loss, max_length or seed; may be repeated{more}",
    )


def add_folder(parser: ArgumentParser) -> None:
    """A saved model, and where to run it."""
    parser.add_argument("folder", metavar="DIR", type=path, help="a model saved by `hsrec train`")
    parser.add_argument("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")
    parser.add_argument("--model", metavar="module:Class", help="its class, if that is your own")


def add_history(parser: ArgumentParser) -> None:
    """Events that the model does not hold."""
    parser.add_argument(
        "--history", **TABLE, help="events of cold users, or new ones of known users"
    )
    parser.add_argument("--at", metavar="TIME", help="when it is asked (default: the newest event)")
    parser.add_argument("--cart", **TABLE, help="the items of an open basket, to complete")


RULES = ("allow", "deny", "where", "max_per", "boost")


def add_rules(parser: ArgumentParser) -> None:
    """What may be listed, under the names of `RULES`."""
    parser.add_argument("--allow", **TABLE, help="only the items listed here")
    parser.add_argument("--deny", **TABLE, help="none of the items listed here")
    for name, form, read, meaning in (
        ("--where", "KEY=VALUE", str, "only the items with this value, or another given for KEY"),
        ("--max-per", "KEY=N", count, "at most N items with one value of KEY, such as brand=2"),
        ("--boost", "ID=X", float, "add X to this item's score"),
    ):
        kind = partial(_pair, form, read)
        about = f"{meaning}; may be repeated"
        parser.add_argument(name, metavar=form, type=kind, action="append", help=about)


def _pair(form: str, read: Callable[[str], Any], text: str) -> tuple[str, Any]:
    """A value may hold a further ``=``, and so may whatever comes before a number."""
    key, equals, value = text.partition("=") if read is str else text.rpartition("=")
    with suppress(ValueError):
        if key and equals and value:
            return key, read(value)
    raise ArgumentTypeError(f"{text!r} is not {form}")


def rules(arguments: Namespace) -> dict[str, Any]:
    """The arguments in Python that the flags of `add_rules`, and any `--seen`, stand for."""
    where: dict[str, list[str]] = {}
    for key, value in arguments.where or ():
        where.setdefault(key, []).append(value)
    given = {"allow": arguments.allow, "deny": arguments.deny, "where": where}
    given |= {name: dict(getattr(arguments, name) or ()) for name in ("max_per", "boost")}
    seen = getattr(arguments, "seen", None)
    return given if seen is None else given | {"filter_seen": seen == "drop"}


def add_page(parser: ArgumentParser) -> None:
    """Where to write the result as HTML."""
    parser.add_argument("--html", metavar="FILE", type=path, help="also write a page with graphs")
