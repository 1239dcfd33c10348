"""The tables of GNN encoders, item features and joint completion."""

from benchmarks.accuracy.completion import SCORERS, SHARES
from benchmarks.accuracy.plan import ENCODERS
from benchmarks.records import read
from benchmarks.report.cells import MISSING, NAMES, Row, both_rankings, figure, mean, pair, runs


def encoders() -> list[Row]:
    """Whole-catalogue NDCG@10 with seed 0, and the seconds of an epoch."""
    rows = []
    for name in ("no-counts", *ENCODERS):
        row = {"Encoder": "the default" if name == "no-counts" else f"`{name}`"}
        for data in ("beauty", "ml-100k"):
            first, timed = runs(data, name)[:1], read(f"epochs-encoders-{data}")
            figures = (figure(mean(first, "full", "ndcg@10", part)) for part in ("valid", "test"))
            row[f"{NAMES[data]}: validation / test"] = " / ".join(figures) if first else MISSING
            seconds = f"{timed[0]['models'][name]['epoch_seconds']:.1f}" if timed else MISSING
            row[f"{NAMES[data]}: seconds"] = seconds
        rows.append(row)
    return rows


def titles() -> list[Row]:
    """Beauty without and with embeddings of its titles."""
    rows = []
    for name, title in {"no-counts": "Facts", "titles": "Facts and titles"}.items():
        cold = [run["cold"] for run in runs("beauty", name, "cold")]
        rows.append(
            {"Items are described by": title}
            | both_rankings(runs("beauty", name))
            | {"Cold items, among themselves": pair(*(run["among_cold"] for run in cold))}
            | {"Cold items, whole catalogue": pair(*(run["catalogue"] for run in cold))}
        )
    return rows


def completion() -> list[Row]:
    """Recommendation with each joint loss, and its completion beside the scorer's alone."""

    def facts(name: str) -> str:
        found = [result["facts"] for result in read(f"completion/{name}") if "facts" in result]
        keys = ("mrr", "hits@1", "hits@10")
        return " / ".join(figure(found[0][key], 3) for key in keys) if found else MISSING

    return [
        {"Facts removed": f"{share:.0%}", "`completion`": f"`{scorer}`"}
        | both_rankings(read(f"completion/{share}/joint-{scorer}"))
        | {f"Facts, {way}": facts(f"{share}/{way}-{scorer}") for way in ("joint", "alone")}
        for share in SHARES
        for scorer in ("none", *SCORERS)
    ]
