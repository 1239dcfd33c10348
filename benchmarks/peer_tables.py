"""The tables that set us beside other libraries. A piece that is missing shows as dashes."""

from collections.abc import Callable

from comparison import stored
from race import RIVALS, best, reaching
from same_sasrec import LOSSES
from stored import MISSING, NAMES, Result, Row, figure
from twins import TWINS


def _cells(
    columns: tuple[str, ...], fill: Callable[..., tuple[str, ...]], *results: Result | None
) -> Row:
    """What `fill` makes of the results, if they are all there."""
    cells = fill(*results) if all(results) else (MISSING,) * len(columns)
    return dict(zip(columns, cells, strict=True))


def _number(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def _epochs(ours: Result, peer: Result) -> tuple[str, ...]:
    """Our seconds, the peer's, and their ratio. A scaled time says from what share it was."""
    own, theirs, share = ours["epoch_seconds"], peer["epoch_seconds"], peer["epochs_timed"]
    scaled = f" (from {share:.1%} of an epoch)" if share < 1 else ""
    return _number(own), _number(theirs) + scaled, _number(theirs / own)


def twins() -> list[Row]:
    """Seconds an epoch of each baseline, and of its twin in RecBole."""
    columns = "Ours, seconds", "RecBole, seconds", "Times faster"

    def fill(result: Result) -> tuple[str, ...]:
        return _epochs(result["ours"], result["recbole"])

    return [
        {"Data": title, "Model": f"`{model}`", "Twin": twin.name}
        | _cells(columns, fill, stored(f"twins/{name}/{model}"))
        for name, title in NAMES.items()
        for model, twin in TWINS.items()
    ]


def _by_loss(
    columns: tuple[str, ...], fill: Callable[[Result, Result], tuple[str, ...]], suffix: str = ""
) -> list[Row]:
    def sides(result: Result) -> tuple[str, ...]:
        return fill(result["ours"], result["rectools"])

    return [
        {"Data": title, "Loss": f"`{loss}`"}
        | _cells(columns, sides, stored(f"same-sasrec/{name}/{loss}{suffix}"))
        for name, title in NAMES.items()
        for loss in LOSSES
    ]


def sasrec_epochs() -> list[Row]:
    """Seconds an epoch of the same SASRec, here and in RecTools."""

    def fill(ours: Result, peer: Result) -> tuple[str, ...]:
        return f"{ours['events']:,} / {peer['events']:,}", *_epochs(ours, peer)

    columns = "Events, ours / theirs", "Ours, seconds", "RecTools, seconds", "Times faster"
    return _by_loss(columns, fill)


def sasrec_memory() -> list[Row]:
    """The peak memory of those epochs."""

    def fill(ours: Result, peer: Result) -> tuple[str, ...]:
        own, theirs = ours["peak_mb"], peer["peak_mb"]
        return f"{own:,} MB", f"{theirs:,} MB", f"{own / theirs:.0%}"

    return _by_loss(("Ours", "RecTools", "Share"), fill)


def sasrec_quality() -> list[Row]:
    """The best validation NDCG@10 of that SASRec within the same number of epochs."""

    def fill(ours: Result, peer: Result) -> tuple[str, ...]:
        return str(len(peer["curve"])), figure(ours["ndcg"]), figure(best(peer["curve"])["ndcg"])

    return _by_loss(("Epochs", "Ours", "RecTools"), fill, "-quality")


def race() -> list[Row]:
    """The training seconds of each peer to its best figure, and of `hsrec` to the same."""
    columns = "Its best NDCG@10", "Stopped by", "Its seconds", "`hsrec`, seconds", "Times less"

    def fill(ours: Result, peer: Result) -> tuple[str, ...]:
        goal = best(peer["curve"])
        cap = f"the cap of {peer['limits']['seconds'] / 60:g} minutes"
        theirs = (
            figure(goal["ndcg"]),
            cap if peer["capped"] else "no gain",
            _number(goal["seconds"]),
        )
        if point := reaching(ours["curve"], goal["ndcg"]):
            return *theirs, _number(point["seconds"]), _number(goal["seconds"] / point["seconds"])
        never = f"never (best {figure(best(ours['curve'])['ndcg'])})"
        return *theirs, never if ours["finished"] else MISSING, MISSING

    return [
        {"Data": title, "Peer": f"{library} {model}"}
        | _cells(columns, fill, stored(f"race/{name}/hsrec"), stored(f"race/{name}/{rival}"))
        for name, title in NAMES.items()
        for rival, (library, model) in RIVALS.items()
    ]


def path_rate() -> list[Row]:
    """Paths a second. networkx is credited with those that a model keeps, and then with all."""
    columns = "Sampler", "networkx, kept", "networkx, all", "Events with a path, ours / theirs"

    def fill(result: Result) -> tuple[str, ...]:
        ours, peer = result["ours"], result["networkx"]
        own = ours["kept"] / ours["seconds"]
        rates = (peer[count] / peer["seconds"] for count in ("kept", "found"))
        shares = (f"{side['events_reached'] / result['events']:.0%}" for side in (ours, peer))
        theirs = (f"{_number(rate)} ({_number(own / rate)} times)" for rate in rates)
        return _number(own), *theirs, " / ".join(shares)

    return [
        {"Data": title} | _cells(columns, fill, stored(f"path-rate/{name}"))
        for name, title in NAMES.items()
    ]
