"""The commands and their own options."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from hsrec_geo import __version__
from hsrec_geo.cli import options
from hsrec_geo.cli.options import count, path
from hsrec_geo.cli.shard import Shard


def parse(argv: Sequence[str] | None = None) -> Namespace:
    """Reads the command line. `command` names a function of `commands`."""
    parser = ArgumentParser(
        prog="hsrec",
        description="Learns what each user will want next, and shows the facts that led there.",
        epilog="Start with `hsrec demo`. `hsrec COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"hsrec-geo {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for define in (
        _demo,
        _inspect,
        _evaluate,
        _compare,
        _tune,
        _train,
        _recommend,
        _similar,
        _explain,
        _export,
        _serve,
    ):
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
    if arguments.command == "explain" and not given & {"user", "history", "cart"}:
        return "give --user, --history or --cart"
    if arguments.command != "recommend":
        return None
    if not given & {"user", "history", "cart", "all", "candidates"}:
        return "give --user, --history, --cart or --all"
    if "all" in given and given & {"user", "history", "cart"}:
        return "--all goes with none of --user, --history and --cart"
    if "shard" in given and "all" not in given:
        return "--shard goes with --all"
    if "candidates" in given and given & {"k", "seen", *options.RULES}:
        return "--candidates ranks all of them, so it takes no -k, --allow, --deny or other rule"
    return None


def _demo(parser: ArgumentParser) -> None:
    """Train on generated films, and print explained recommendations."""
    options.add_settings(parser)
    options.add_page(parser)


def _inspect(parser: ArgumentParser) -> None:
    """Show counts, graph coverage, hubs, and what was dropped and why."""
    options.add_data(parser)


def _evaluate(parser: ArgumentParser) -> None:
    """Split, train, and report validation and test metrics."""
    options.add_data(parser)
    options.add_model(parser)
    options.add_split(parser)
    parser.add_argument(
        "--export", metavar="DIR", type=path, help="also write the split, negatives and ranks"
    )


def _compare(parser: ArgumentParser) -> None:
    """Say whether hsrec beats the cheap baselines, or set any models side by side."""
    options.add_data(parser)
    parser.add_argument(
        "--models",
        metavar="NAME",
        nargs="+",
        type=options.names,
        action="extend",
        help="their names, with spaces or commas between them"
        " (default: hsrec, and the cheap baselines that suit the data)",
    )
    options.add_settings(parser, ". It goes to all that have it, or as MODEL.KEY=VALUE to one")
    options.add_split(parser)
    parser.add_argument(
        "--seeds", metavar="N", type=count, default=1, help="runs of each model (default: 1)"
    )
    options.add_page(parser)


def _tune(parser: ArgumentParser) -> None:
    """Search for the settings that do best on validation data; --set fixes one."""
    options.add_data(parser)
    options.add_model(parser)
    options.add_split(parser)
    parser.add_argument(
        "--trials", metavar="N", type=count, default=20, help="settings to try (default: 20)"
    )
    parser.add_argument(
        "--checkpoint", metavar="FILE", type=path, help="keep the trials here, and go on from them"
    )


def _train(parser: ArgumentParser) -> None:
    """Train on everything, and save a model that serves alone."""
    options.add_data(parser)
    parser.add_argument("--out", metavar="DIR", type=path, required=True, help="where to save it")
    options.add_model(parser)
    parser.add_argument(
        "--from",
        dest="start",
        metavar="DIR",
        type=path,
        help="go on training this model, on the events that it holds and on DATA",
    )
    parser.add_argument("--resume", action="store_true", help="go on with a run that was stopped")
    parser.add_argument(
        "--sharded",
        action="store_true",
        help="under torchrun, let each process read only its own files of DATA, which must be"
        " divided by user. The model then holds no histories",
    )


def _recommend(parser: ArgumentParser) -> None:
    """List the best items for some users, or for all."""
    options.add_folder(parser)
    parser.add_argument("--user", metavar="ID", action="append", help="a user; may be repeated")
    options.add_history(parser)
    parser.add_argument("--all", action="store_true", help="every user with a history")
    parser.add_argument(
        "--shard", metavar="I/N", type=Shard.parse, help="with --all, only part I of N"
    )
    parser.add_argument("-k", type=count, help="items a user (default: 10)")
    parser.add_argument("--out", metavar="FILE", type=path, help="write a .csv or .parquet file")
    options.add_rules(parser)
    _add_seen(parser)
    parser.add_argument(
        "--candidates",
        **options.TABLE,
        help="rank all of these: a list of items, or a table of users and their own items",
    )


def _similar(parser: ArgumentParser) -> None:
    """List the items that are most like some items."""
    options.add_folder(parser)
    parser.add_argument(
        "--item", metavar="ID", action="append", required=True, help="an item; may be repeated"
    )
    parser.add_argument("-k", type=count, default=10, help="neighbours an item (default: 10)")
    options.add_rules(parser)


def _add_seen(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--seen",
        choices=["keep", "drop"],
        help="what to do with items that a user already has (default: as trained)",
    )


def _explain(parser: ArgumentParser) -> None:
    """Say why a user gets some items, or why not."""
    options.add_folder(parser)
    parser.add_argument("--user", metavar="ID", help="whose scores")
    options.add_history(parser)
    parser.add_argument(
        "--item", metavar="ID", action="append", help="an item's id or title; may be repeated"
    )
    parser.add_argument("-k", type=count, default=10, help="or else the best K (default: 10)")
    options.add_rules(parser)
    _add_seen(parser)
    parser.add_argument(
        "--attention", action="store_true", help="also print the paths to each past event"
    )
    options.add_page(parser)


def _export(parser: ArgumentParser) -> None:
    """Write item and user vectors for an index, and the model for serving without torch."""
    options.add_folder(parser)
    parser.add_argument("--out", metavar="DIR", type=path, required=True, help="where to write")


def _serve(parser: ArgumentParser) -> None:
    """Answer requests over HTTP, keep the events that they bring, and follow new models."""
    options.add_folder(parser)
    parser.add_argument("--port", type=int, default=8000, help="8000, or 0 for any that is free")
    parser.add_argument(
        "--host", default="127.0.0.1", help="127.0.0.1. An address that others reach needs a token"
    )
    parser.add_argument(
        "--token-file", metavar="FILE", type=path, help="holds the token (default: $HSREC_TOKEN)"
    )
    parser.add_argument(
        "--queue",
        metavar="N",
        type=count,
        default=512,
        help="requests that may wait at each route, before more get 503 (default: 512)",
    )
