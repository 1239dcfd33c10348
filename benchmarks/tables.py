"""The tables of the docs, from the files in `results/`. A run that is missing shows as a dash."""

import json
import statistics
from typing import Any

from common import RESULTS
from plan import CONTROLS

NAMES = {"ml-100k": "ML-100k", "ml-1m": "ML-1M", "beauty": "Beauty"}
RANKINGS = {"sampled": "100 negatives", "full": "Whole catalogue"}
MISSING = "-"

# Published figures, under protocols that differ slightly from ours.
ELSEWHERE = {
    ("ml-100k", "sampled"): ".7432 / .4681 (HSRec paper)",
    ("ml-100k", "full"): MISSING,
    ("ml-1m", "sampled"): ".8367 / .6173 (HSRec paper)",
    ("ml-1m", "full"): ".3294 / .1893 (HSTU-large)",
    ("beauty", "sampled"): ".5506 / .3732 (S3-Rec)",
    ("beauty", "full"): ".0928 / .0523 (eSASRec)",
}
IN_THE_PAPER = {"popular": MISSING, "sasrec": ".7292 / .4422", "hsrec-paper": ".7432 / .4681"}

Row = dict[str, str]
Result = dict[str, Any]


def _read(pattern: str) -> list[Result]:
    return [json.loads(path.read_text()) for path in sorted(RESULTS.glob(f"{pattern}.json"))]


def _runs(data: str, variant: str, protocol: str = "last-event") -> list[Result]:
    return _read(f"accuracy/{data}/{protocol}/{variant}-[0-9]")


def _mean(runs: list[Result], ranking: str, metric: str) -> float:
    return statistics.fmean(run["test"][ranking][metric] for run in runs)


def _figure(value: float) -> str:
    return f"{value:.4f}".removeprefix("0")


def _pair(*summaries: Result) -> str:
    """The mean HR@10 / NDCG@10 of some summaries."""
    if not summaries:
        return MISSING
    means = (statistics.fmean(s[metric] for s in summaries) for metric in ("hr@10", "ndcg@10"))
    return " / ".join(map(_figure, means))


def _test(runs: list[Result], ranking: str) -> str:
    return _pair(*(run["test"][ranking] for run in runs))


def _ndcg(runs: list[Result], ranking: str) -> str:
    """The mean NDCG@10, and its standard error over users."""
    if not runs:
        return MISSING
    return " ± ".join(_figure(_mean(runs, ranking, key)) for key in ("ndcg@10", "ndcg@10_se"))


def headline() -> list[Row]:
    """The default model beside its control and the best published figure."""
    return [
        {
            "Data": NAMES[data],
            "Ranked against": RANKINGS[ranking].lower(),
            "`hsrec`": _test(_runs(data, "hsrec"), ranking),
            "SASRec, trained alike": _test(_runs(data, "sasrec-recipe"), ranking),
            "Best published": best,
        }
        for (data, ranking), best in ELSEWHERE.items()
    ]


def paper() -> list[Row]:
    """The paper's models on its ML-100k."""
    return [
        {"Model": f"`{name}`"}
        | {title: _test(_runs("ml-100k", name), ranking) for ranking, title in RANKINGS.items()}
        | {"In the paper, 100 negatives": published}
        for name, published in IN_THE_PAPER.items()
    ]


def controls() -> list[Row]:
    """The default model with one thing changed at a time."""
    return [
        {"Variant": f"`{name}`"}
        | {
            f"{NAMES[data]}, {title.lower()}": _ndcg(_runs(data, name), ranking)
            for data in ("beauty", "ml-100k")
            for ranking, title in RANKINGS.items()
        }
        for name in ("hsrec", *CONTROLS)
    ]


def splits() -> list[Row]:
    """The graph's gain on Beauty under each split."""
    rows = []
    for protocol in ("last-event", "last-step", "global-time"):
        ours, theirs = (_runs("beauty", name, protocol) for name in ("hsrec", "sasrec-recipe"))
        for ranking, title in RANKINGS.items() if ours and theirs else ():
            gain = _mean(ours, ranking, "ndcg@10") / _mean(theirs, ranking, "ndcg@10") - 1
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
    (run,) = _runs("beauty", "hsrec", "cold")
    found = run["cold"]
    among = f"Among the {found['items']:,} cold items"
    figures = {
        f"{among}: `hsrec`": _pair(found["among_cold"]),
        f"{among}: count of shared entities": _pair(found["shared_entities"]),
        f"{among}: chance (HR@10)": _figure(10 / found["items"]),
        "In the whole catalogue: `hsrec`": _pair(found["catalogue"]),
        "Share of top-10 lists with a cold item": _figure(found["lists_with_a_cold_item"]),
    }
    return [{f"{found['users']:,} test events": k, "Figure": v} for k, v in figures.items()]


def popularity() -> list[Row]:
    """Beauty's whole-catalogue figures, by how many training events the target had."""
    ours, theirs = (
        zip(*(run["by_popularity"] for run in _runs("beauty", name)), strict=True)
        for name in ("hsrec", "sasrec-recipe")
    )
    return [
        {
            "Training events, from": str(band[0]["from"]),
            "Targets": f"{band[0]['targets']:,}",
            "`hsrec`": _pair(*band),
            "`sasrec-recipe`": _pair(*other),
        }
        for band, other in zip(ours, theirs, strict=True)
    ]


def epochs() -> list[Row]:
    """The time of an epoch, and the sampler's share of it."""
    return [
        {
            "Data": NAMES[result["data"]],
            "Model": f"`{name}`",
            "Window": str(model["settings"]["max_length"]),
            "Seconds": f"{model['epoch_seconds']:.2f}",
            "Sampler": f"{model['sampler_seconds'] / model['epoch_seconds']:.1%}",
        }
        for result in _read("epochs-*")
        for name, model in result["models"].items()
    ]


def training() -> list[Row]:
    """How long the default model's accuracy runs trained."""
    rows = []
    for data, name in NAMES.items():
        runs = _runs(data, "hsrec")
        count = statistics.fmean(len(run["ndcg_by_epoch"]) for run in runs)
        seconds = statistics.fmean(run["train_seconds"] for run in runs)
        rows.append({"Data": name, "Epochs": f"{count:.0f}", "Minutes": f"{seconds / 60:.1f}"})
    return rows


def whole_runs() -> list[Row]:
    """`hsrec evaluate` from start to exit."""
    return [
        {
            "Data": NAMES[result["data"]],
            "Threads": str(result["machine"]["threads"]),
            "Epochs": str(result["epochs"]),
            "Minutes": f"{result['seconds'] / 60:.1f}",
            "Peak memory": f"{result['peak_mb']:,} MB",
        }
        for result in _read("whole-run-*")
    ]


def serving() -> list[Row]:
    """Milliseconds a call on ML-1M, beside RecTools at each length of history."""
    (result,) = _read("serving-ml-1m")
    calls = {
        "One user; RecTools is given all events": ("one_user_ms", "one_user_from_all_events_ms"),
        "One user; RecTools is given only theirs": ("one_user_ms", "one_user_ms"),
        "All users": ("all_users_ms", "all_users_ms"),
        "Explain one user's ten items": ("explain_ten_items_ms", None),
        "Observe one event": ("observe_one_event_ms", None),
    }
    rows = []
    for title, (own_key, peer_key) in calls.items():
        own = result["hsrec"][own_key]["wall"]
        row = {"Call": title, "`hsrec`": f"{own:,.1f} ms"}
        for run in result["rectools"]["runs"]:
            peer = run[peer_key]["wall"] if peer_key else None
            column = f"RecTools, window {run['settings']['session_max_len']}"
            row[column] = f"{peer:,.1f} ms ({peer / own:.1f} times)" if peer else MISSING
        rows.append(row)
    return rows


def loading() -> list[Row]:
    """Reading a large CSV file."""
    (result,) = _read("loading")
    return [
        {
            "File": f"`{form}`, {load['file_mb']:,} MB",
            "Events": f"{load['events']:,}",
            "Seconds": f"{load['seconds']:.1f}",
            "Peak memory": f"{load['peak_mb']:,} MB",
        }
        for form, load in result.items()
        if form != "machine"
    ]


def faithfulness() -> list[Row]:
    """How far a score falls when an event is taken out of the history."""
    (result,) = _read("faithfulness-beauty")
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


def retrieval() -> list[Row]:
    """The share of the true top 10 among the items that the exported vectors fetch."""
    (result,) = _read("retrieval-beauty")
    return [
        {"Items fetched": "Top 10 kept"} | {n: f"{s:.0%}" for n, s in result["top_10_kept"].items()}
    ]
