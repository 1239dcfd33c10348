"""The command line."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hsrec_geo import __version__

TABLES = {
    "kg": "facts as triples: head, relation, tail",
    "items": "an item table, whose columns become titles and facts",
    "links": "items, and the entities of --kg that they are",
}


def count(text: str) -> int:
    """A whole number from 1 up."""
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def setting(text: str) -> tuple[str, str]:
    """`KEY=VALUE`, as its two halves."""
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise ArgumentTypeError(f"{text!r} is not KEY=VALUE, such as epochs=20")
    return key.strip().replace("-", "_"), value


def _column(meaning: str) -> dict[str, Any]:
    return {"metavar": "NAME", "help": meaning}


READING: dict[str, dict[str, Any]] = {
    "user_column": _column("who acted"),
    "item_column": _column("on which item"),
    "time_column": _column("when; without one, the order of the rows counts"),
    "rating_column": _column("a number that --min-rating applies to"),
    "order_column": _column("joins a user's rows into one step"),
    "type_column": _column("view, purchase, return and so on"),
    "quantity_column": _column("a row with a negative one is never a positive"),
    "available_column": _column("the column of --items that says what may be recommended"),
    "target": {
        "metavar": "TYPE",
        "action": "extend",
        "type": lambda text: [name.strip() for name in text.split(",")],
        "help": "the event types that are predicted and count as seen, such as cart,purchase",
    },
    "min_rating": {"metavar": "X", "type": float, "help": "drop the events that are rated lower"},
    "require_facts": {"action": "store_true", "help": "drop the items that have no facts"},
    "min_count": {
        "metavar": "N",
        "type": count,
        "help": "then keep the part in which all users and items have N events",
    },
    "date_format": {"metavar": "FORMAT", "help": "such as %%d/%%m/%%Y, or a unit: s, ms, us, ns"},
    "encoding": {"metavar": "NAME", "help": "if not UTF-8, UTF-16 or Windows-1252"},
}
"""The options of `Dataset.from_files`, under their names there."""


def parse(argv: Sequence[str] | None = None) -> Namespace:
    """Reads the command line. `command` names a function of `commands`."""
    parser = ArgumentParser(
        prog="hsrec",
        description="Learns what each user will want next, and shows the facts that led there.",
        epilog="Start with `hsrec demo`. `hsrec COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"hsrec-geo {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for define in (_demo, _inspect, _evaluate, _train, _recommend, _explain, _export):
        about = define.__doc__ or ""
        name = define.__name__.removeprefix("_")
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        define(command)
        command.add_argument("-q", "--quiet", action="store_true", help="show no progress")
        if name != "demo":
            command.add_argument("--json", action="store_true", help="print one JSON document")

    arguments = parser.parse_args(argv)
    if needs := _lacking(arguments):
        commands.choices[arguments.command].error(needs)
    return arguments


def _lacking(arguments: Namespace) -> str | None:
    """What is wrong with a choice of users, beyond what argparse can say."""
    given = {name for name, value in vars(arguments).items() if value not in (None, False)}
    if arguments.command == "explain" and not given & {"user", "history"}:
        return "give --user or --history"
    if arguments.command != "recommend":
        return None
    if not given & {"user", "history", "all", "candidates"}:
        return "give --user, --history or --all"
    if "all" in given and given & {"user", "history"}:
        return "--all goes with neither --user nor --history"
    if "candidates" in given and given & {"k", "allow", "deny", "seen"}:
        return "--candidates ranks all of them, so it takes no -k, --allow, --deny or --seen"
    return None


def _demo(parser: ArgumentParser) -> None:
    """Train on generated films, and print explained recommendations."""
    _add_settings(parser)
    _add_page(parser)


def _inspect(parser: ArgumentParser) -> None:
    """Show counts, graph coverage, hubs, and what was dropped and why."""
    _add_data(parser)


def _evaluate(parser: ArgumentParser) -> None:
    """Split, train, and report validation and test figures."""
    _add_data(parser)
    _add_model(parser)
    parser.add_argument(
        "--split",
        choices=["last-step", "last-event", "global-time"],
        default="last-step",
        help="hold out each user's last order or timestamp (the default), their last single event"
        " as papers do, or the latest events by one clock",
    )


def _train(parser: ArgumentParser) -> None:
    """Train on everything, and save a model that serves alone."""
    _add_data(parser)
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where to save it")
    _add_model(parser)
    parser.add_argument(
        "--from",
        dest="start",
        metavar="DIR",
        type=Path,
        help="go on training this model, on the events that it holds and on DATA",
    )
    parser.add_argument("--resume", action="store_true", help="go on with a run that was stopped")


def _recommend(parser: ArgumentParser) -> None:
    """List the best items for some users, or for all."""
    _add_folder(parser)
    parser.add_argument("--user", metavar="ID", action="append", help="a user; may be repeated")
    _add_history(parser)
    parser.add_argument("--all", action="store_true", help="every user with a history")
    parser.add_argument("-k", type=count, help="items a user (default: 10)")
    parser.add_argument("--out", metavar="FILE", type=Path, help="write a .csv or .parquet file")
    parser.add_argument("--allow", metavar="FILE", type=Path, help="only the items listed here")
    parser.add_argument("--deny", metavar="FILE", type=Path, help="none of the items listed here")
    parser.add_argument(
        "--candidates",
        metavar="FILE",
        type=Path,
        help="rank all of these: a list of items, or a table of users and their own items",
    )
    parser.add_argument(
        "--seen",
        choices=["keep", "drop"],
        help="what to do with items that a user already has (default: as trained)",
    )


def _explain(parser: ArgumentParser) -> None:
    """Show the paths through the graph that raised a user's scores."""
    _add_folder(parser)
    parser.add_argument("--user", metavar="ID", help="whose scores")
    _add_history(parser)
    parser.add_argument("--item", metavar="ID", action="append", help="an item; may be repeated")
    parser.add_argument("-k", type=count, default=10, help="or else the best K (default: 10)")
    parser.add_argument(
        "--attention", action="store_true", help="also print the paths to each past event"
    )
    _add_page(parser)


def _export(parser: ArgumentParser) -> None:
    """Write item and user vectors, with their ids, for a vector index."""
    _add_folder(parser)
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where to write")


def _add_data(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", type=Path, help="events as CSV, TSV, Parquet or JSON Lines"
    )
    for name, meaning in TABLES.items():
        parser.add_argument(f"--{name}", metavar="FILE", type=Path, help=meaning)
    group = parser.add_argument_group(
        "reading", 'Usual column names are found by themselves. The name "" turns a column off.'
    )
    for name, options in READING.items():
        group.add_argument("--" + name.replace("_", "-"), default=None, **options)


def _add_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="NAME", help="hsrec (the default), hsrec-paper, sasrec, popular, ..."
    )
    _add_settings(parser)


def _add_settings(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        dest="settings",
        metavar="KEY=VALUE",
        type=setting,
        action="append",
        default=[],
        help="a setting, such as dim, epochs, loss, max_length or seed; may be repeated",
    )


def _add_folder(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="a model saved by `hsrec train`")
    parser.add_argument("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")


def _add_history(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--history", metavar="FILE", type=Path, help="events of strangers, or fresh ones of users"
    )


def _add_page(parser: ArgumentParser) -> None:
    parser.add_argument("--html", metavar="FILE", type=Path, help="also write a page with graphs")
