"""The tables of the default model's accuracy on the public benchmarks."""

from benchmarks.accuracy.plan import AMAZON, CHEAP, CONTROLS, OTHER_SPLITS, PUBLIC
from benchmarks.records import Result, read
from benchmarks.report.cells import MISSING, NAMES, RANKINGS, Row, figure, mean, pair, runs
from benchmarks.report.published import BEST

TITLES = NAMES | {"sports": "Sports", "diginetica": "Diginetica", "online-retail": "Online Retail"}


def _ndcg(found: list[Result], ranking: str) -> str:
    """The mean NDCG@10, and its standard error over users."""
    if not found:
        return MISSING
    return " ± ".join(figure(mean(found, ranking, key)) for key in ("ndcg@10", "ndcg@10_se"))


def _figures(data: str, results: list[Result], ranking: str = "full") -> str:
    """The means of the two metrics that are usual for a data set."""
    metrics = ("hr@20", "mrr@20") if data == "diginetica" else ("hr@10", "ndcg@10")
    return pair(*(result[ranking] for result in results), metrics=metrics)


def _tested(data: str, variant: str, split: str, ranking: str = "full") -> str:
    return _figures(data, [run["test"] for run in runs(data, variant, split)], ranking)


def _beside_its_rivals(data: str, split: str, ranking: str = "full") -> Row:
    """The cheap baseline is the best on these test events, which favours it."""
    cheap = [name for name in CHEAP if runs(data, name, split)]
    best = max(cheap, key=lambda n: mean(runs(data, n, split), ranking, "ndcg@10"), default=None)
    return {
        "`hsrec`": _tested(data, "hsrec", split, ranking),
        "Best cheap baseline": f"{_tested(data, best, split, ranking)} (`{best}`)"
        if best
        else MISSING,
        "SASRec, trained alike": _tested(data, "sasrec-recipe", split, ranking),
    }


def headline() -> list[Row]:
    """The default model beside its rivals and the best published figure that we know."""
    return [
        {"Data": TITLES[data] + ", 100 negatives" * (ranking == "sampled")}
        | _beside_its_rivals(data, PUBLIC[data][0], ranking)
        | {"Published": best or MISSING}
        for (data, ranking), best in BEST.items()
    ]


def further() -> list[Row]:
    """The default model's seeds and noise, its control, and the two other protocols."""
    rows = []
    for data, (split, _) in PUBLIC.items():
        found = runs(data, "hsrec", split)
        own = {
            title: _figures(data, [run[key] for run in found if key in run])
            for title, key in (("Refitted", "refit"), ("Given the time", "clock"))
        }
        seeds = ", ".join(figure(run["test"]["full"]["ndcg@10"]) for run in found)
        rows.append(
            {
                "Data": TITLES[data],
                "NDCG@10 by seed": seeds or MISSING,
                "Standard error": figure(mean(found, "full", "ndcg@10_se")) if found else MISSING,
                "Shuffled graph": _tested(data, "shuffled-graph", split),
            }
            | own
        )
    return rows


def controls() -> list[Row]:
    """The learned part of the default model, with one thing changed at a time."""
    return [
        {"Variant": f"`{name}`"}
        | {
            f"{TITLES[data]}, {title.lower()}": _ndcg(runs(data, name), ranking)
            for data in ("beauty", "ml-100k")
            for ranking, title in RANKINGS.items()
        }
        for name in CONTROLS
    ]


def splits() -> list[Row]:
    """The Amazon sets under the splits that hold out whole days."""
    return [
        {"Data": TITLES[data], "Split": f"`{split}`"} | _beside_its_rivals(data, split)
        for data in AMAZON
        for split in OTHER_SPLITS
    ]


def cold() -> list[Row]:
    """Beauty's test events whose item had no training event."""
    (run,) = runs("beauty", "no-counts", "cold")
    found = run["cold"]
    among = f"Among the {found['items']:,} cold items"
    figures = {
        f"{among}: `no-counts`": pair(found["among_cold"]),
        f"{among}: count of shared entities": pair(found["shared_entities"]),
        f"{among}: chance (HR@10)": figure(10 / found["items"]),
        "In the whole catalogue: `no-counts`": pair(found["catalogue"]),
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
    """How far a score falls when what a reason names is taken away."""
    rows = []
    for result in read("faithfulness-*"):
        for term, found in {"all": result, **result["terms"]}.items():
            fall = found["mean_fall"]
            rows.append(
                {
                    "Data": TITLES[result["data"]],
                    "Term": term if term == "all" else f"`{term}`",
                    "Users": f"{found['users_measured']:,}",
                    "Claimed": f"{found['mean_claimed']:.2f}",
                    "Fall: the named": f"{fall['named']:.2f}",
                    "The latest": f"{fall['latest']:.2f}",
                    "A random one": f"{fall['random']:.2f}",
                    "Named beats random": f"{found['named_beats_random']:.0%}",
                }
            )
    return rows
