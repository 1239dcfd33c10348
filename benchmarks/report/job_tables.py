"""The tables of the next basket, visit and click."""

import statistics

from benchmarks.accuracy.plan import BASELINES
from benchmarks.records import Result, stored
from benchmarks.report.cells import MISSING, Row, figure

JOBS = {
    "online-retail": "Online Retail, the next order",
    "ta-feng": "Ta-Feng, the next basket",
    "foursquare-nyc": "Foursquare, the next visit",
    "globo-news": "Globo, the next click",
    "amazon-beauty": "Beauty, the next purchase",
}


def _piece(task: str, piece: str, key: str) -> Result:
    return (stored(f"jobs/{task}-{piece}") or {}).get(key, {})


def _ndcg(result: Result | None) -> str:
    return figure(result["ndcg@10"], 3) if result else MISSING


def _best(figures: dict[str, float]) -> str:
    name = max(BASELINES, key=lambda name: figures[name])
    return f"{figure(figures[name], 3)} (`{name}`)"


def jobs_headline() -> list[Row]:
    """NDCG@10 of the default model, and of the baseline that did best on the same test."""
    rows = []
    for task, title in JOBS.items():
        ours, cheap = stored(f"jobs/{task}-default"), _piece(task, "baselines", "models")
        if ours and cheap:
            rows.append(
                {
                    "Job": title,
                    "Users": f"{ours['users']:,}",
                    "`hsrec`": f"{_ndcg(ours)} ± {figure(ours['se'], 3)}",
                    "Best cheap baseline": _best({k: x["ndcg@10"] for k, x in cheap.items()}),
                }
            )
    return rows


def jobs_baselines() -> list[Row]:
    """NDCG@10 of each cheap baseline."""
    return [
        {"Job": title}
        | {f"`{name}`": _ndcg(_piece(task, "baselines", "models").get(name)) for name in BASELINES}
        for task, title in JOBS.items()
    ]


def jobs_small() -> list[Row]:
    """The same for a business with few users: means over the samples."""
    rows = []
    for task, title in JOBS.items():
        if found := _piece(task, "small", "models"):
            means = {k: statistics.fmean(x["ndcg@10"] for x in own) for k, own in found.items()}
            rows.append(
                {
                    "Job": title,
                    "`hsrec`": figure(means["hsrec"], 3),
                    "Best cheap baseline": _best(means),
                }
            )
    return rows


def jobs_controls() -> list[Row]:
    """NDCG@10 with each term taken out."""
    taken = ("sequence", "facts", "people", "words", "repeat", "trend", "counts", "baskets")
    rows = []
    for task, title in JOBS.items():
        found = _piece(task, "controls", "without") | _piece(task, "retrained", "without")
        whole = {"Job": title, "Whole": _ndcg(stored(f"jobs/{task}-default"))}
        rows.append(whole | {f"`{name}`": _ndcg(found.get(name)) for name in taken})
    return rows


def carts() -> list[Row]:
    """NDCG@10 of the rest of a basket."""
    columns = {"known": "Known customer", "anonymous": "Anonymous", "cosine": "Co-purchase cosine"}
    return [
        {"Data": title.partition(",")[0], "Carts": f"{found['known']['users']:,}"}
        | {column: _ndcg(found[key]) for key, column in columns.items()}
        for task, title in JOBS.items()
        if (found := _piece(task, "default", "carts"))
    ]


def whole_runs() -> list[Row]:
    """The CPU time of a default run and its NDCG@10, and after each slash the first release's."""
    rows = []
    for task, title in JOBS.items():
        ours, old = (stored(f"jobs/{task}-{piece}") for piece in ("default", "release"))
        if ours and old:
            rows.append(
                {
                    "Data": title.partition(",")[0],
                    "CPU seconds": f"{ours['seconds']:.0f} / {old['seconds']:.0f}",
                    "Ratio": f"{ours['seconds'] / old['seconds']:.2f}",
                    "NDCG@10": f"{_ndcg(ours)} / {_ndcg(old)}",
                }
            )
    return rows
