"""The tables that set us beside other libraries. A piece that is missing shows as dashes."""

import math
from collections.abc import Callable
from itertools import product

from benchmarks.peers.long_race import TRANSFORMERS, paced_curve
from benchmarks.peers.race import MINUTES, PEERS, Point, best, reaching
from benchmarks.peers.same_sasrec import LOSSES
from benchmarks.peers.twins import TWINS
from benchmarks.records import Result, stored
from benchmarks.report.cells import MISSING, NAMES, Row, figure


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


def _duel(name: str, curve: list[Point]) -> Row:
    """A peer's best figure, its seconds to that, and those of `hsrec` to the same."""
    goal, ours = best(curve), stored(f"race/{name}/hsrec") or {"curve": [], "finished": False}
    own = MISSING, MISSING
    if point := reaching(ours["curve"], goal["ndcg"]):
        own = _number(point["seconds"]), _number(goal["seconds"] / point["seconds"])
    elif ours["finished"]:
        own = f"never (best {figure(best(ours['curve'])['ndcg'])})", MISSING
    columns = "Its best NDCG@10", "Its seconds", "`hsrec`, seconds", "Times less"
    return dict(zip(columns, (figure(goal["ndcg"]), _number(goal["seconds"]), *own), strict=True))


def race() -> list[Row]:
    """The race on one thread. A peer that has not run it gets its `paced_curve`, cut at the cap."""
    rows = []
    for (name, title), (key, words) in product(NAMES.items(), PEERS.items()):
        if run := stored(f"race/{name}/{key}"):
            curve, capped, mark = run["curve"], run["capped"], ""
        elif paced := paced_curve(name, key):
            # The epoch in which the time runs out is granted whole.
            curve = paced[: math.ceil(60 * MINUTES / paced[0]["seconds"])]
            capped, mark = len(curve) < len(paced), " (paced)"
        else:
            continue
        peer = {"Peer": " ".join(words) + mark, "Stopped by": "the cap" if capped else "no gain"}
        rows.append({"Data": title} | peer | _duel(name, curve))
    return rows


def long_race() -> list[Row]:
    """The same race against RecTools, without the cap."""
    return [
        {"Data": title, "Peer": f"RecTools {model}", "Epochs": str(len(curve))} | _duel(name, curve)
        for (name, title), (key, model) in product(NAMES.items(), TRANSFORMERS.items())
        if (curve := paced_curve(name, key))
    ]


def serving() -> list[Row]:
    """Milliseconds of processor time a call, and how many times faster than RecTools that is."""
    calls = {
        "One user": ("one_user_ms", "one_user_from_all_events_ms"),
        "One user, prepared": ("one_user_ms", "one_user_ms"),
        "One user, after a new event": ("after_event_ms", "one_user_from_all_events_ms"),
        "All users": ("all_users_ms", "all_users_ms"),
    }
    sides = {"sasrec": "`sasrec`", "hsrec": "`hsrec`", "exported": "`hsrec`, exported"}

    def fill(result: Result, own_key: str, peer_key: str) -> Row:
        peer = result["rectools"][peer_key]["cpu"]
        ours = {title: result[side][own_key]["cpu"] for side, title in sides.items()}
        return {"RecTools": f"{_number(peer)} ms"} | {
            title: f"{_number(own)} ms ({peer / own:.1f} times)" for title, own in ours.items()
        }

    return [
        {"Data": title, "Call": call} | fill(result, *keys)
        for name, title in NAMES.items()
        if (result := stored(f"serving/{name}"))
        for call, keys in calls.items()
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
