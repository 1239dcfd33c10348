"""The tables of the default model's accuracy."""

from benchmarks.accuracy.plan import CONTROLS
from benchmarks.records import Result, read
from benchmarks.report.cells import MISSING, NAMES, RANKINGS, Row, figure, mean, pair, runs, tested

# Published figures, under protocols that differ slightly from ours.
ELSEWHERE = {
    ("ml-100k", "sampled"): ".7432 / .4681 (HSRec paper)",
    ("ml-100k", "full"): MISSING,
    ("ml-1m", "sampled"): ".8367 / .6173 (HSRec paper)",
    ("ml-1m", "full"): ".3294 / .1893 (HSTU-large)",
    ("beauty", "sampled"): ".5506 / .3732 (S3-Rec)",
    ("beauty", "full"): ".0928 / .0523 (eSASRec)",
}


def _ndcg(found: list[Result], ranking: str) -> str:
    """The mean NDCG@10, and its standard error over users."""
    if not found:
        return MISSING
    return " ± ".join(figure(mean(found, ranking, key)) for key in ("ndcg@10", "ndcg@10_se"))


def headline() -> list[Row]:
    """The default model beside its control and the best published figure."""
    return [
        {
            "Data": NAMES[data],
            "Ranked against": RANKINGS[ranking].lower(),
            "`hsrec`": tested(runs(data, "hsrec"), ranking),
            "SASRec, trained alike": tested(runs(data, "sasrec-recipe"), ranking),
            "Best published": best,
        }
        for (data, ranking), best in ELSEWHERE.items()
    ]


def controls() -> list[Row]:
    """The default model with one thing changed at a time."""
    return [
        {"Variant": f"`{name}`"}
        | {
            f"{NAMES[data]}, {title.lower()}": _ndcg(runs(data, name), ranking)
            for data in ("beauty", "ml-100k")
            for ranking, title in RANKINGS.items()
        }
        for name in ("hsrec", *CONTROLS)
    ]


def splits() -> list[Row]:
    """The graph's gain on Beauty under each split."""
    rows = []
    for protocol in ("last-event", "last-step", "global-time"):
        ours, theirs = (runs("beauty", name, protocol) for name in ("hsrec", "sasrec-recipe"))
        for ranking, title in RANKINGS.items() if ours and theirs else ():
            gain = mean(ours, ranking, "ndcg@10") / mean(theirs, ranking, "ndcg@10") - 1
            rows.append(
                {
                    "Split": f"`{protocol}`",
                    "Ranked against": title.lower(),
                    "`hsrec`": _ndcg(ours, ranking),
                    "`sasrec-recipe`": _ndcg(theirs, ranking),
                    "Gain": f"{gain:+.0%}",
                }
            )
    return rows


def cold() -> list[Row]:
    """Beauty's test events whose item had no training event."""
    (run,) = runs("beauty", "hsrec", "cold")
    found = run["cold"]
    among = f"Among the {found['items']:,} cold items"
    figures = {
        f"{among}: `hsrec`": pair(found["among_cold"]),
        f"{among}: count of shared entities": pair(found["shared_entities"]),
        f"{among}: chance (HR@10)": figure(10 / found["items"]),
        "In the whole catalogue: `hsrec`": pair(found["catalogue"]),
        "Share of top-10 lists with a cold item": figure(found["lists_with_a_cold_item"]),
    }
    return [{f"{found['users']:,} test events": k, "Figure": v} for k, v in figures.items()]


def popularity() -> list[Row]:
    """Beauty's whole-catalogue figures, by how many training events the target had."""
    ours, theirs = (
        zip(*(run["by_popularity"] for run in runs("beauty", name)), strict=True)
        for name in ("hsrec", "sasrec-recipe")
    )
    return [
        {
            "Training events, from": str(band[0]["from"]),
            "Targets": f"{band[0]['targets']:,}",
            "`hsrec`": pair(*band),
            "`sasrec-recipe`": pair(*other),
        }
        for band, other in zip(ours, theirs, strict=True)
    ]


def faithfulness() -> list[Row]:
    """How far a score falls when an event is taken out of the history."""
    (result,) = read("faithfulness-beauty")
    fall = result["mean_fall"]
    events = {"named": "The one named first", "latest": "The latest", "random": "A random one"}
    return [
        {
            f"Event removed ({result['users_measured']:,} users)": title,
            "Mean fall in score": f"{fall[key]:.2f}",
            "Times random": f"{fall[key] / fall['random']:.1f}",
        }
        for key, title in events.items()
    ]
