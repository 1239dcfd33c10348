"""Results as the cells of a table. What is missing shows as a dash."""

import math
import statistics

from benchmarks.records import Result, read

NAMES = {"ml-100k": "ML-100k", "ml-1m": "ML-1M", "beauty": "Beauty"}
RANKINGS = {"sampled": "100 negatives", "full": "Whole catalogue"}
MISSING = "-"

Row = dict[str, str]


def runs(data: str, variant: str, protocol: str = "last-event") -> list[Result]:
    """One accuracy run for each seed."""
    return read(f"accuracy/{data}/{protocol}/{variant}-[0-9]")


def mean(found: list[Result], ranking: str, metric: str, part: str = "test") -> float:
    """A metric's mean over runs, or NaN without any."""
    return statistics.fmean([run[part][ranking][metric] for run in found] or [math.nan])


def figure(value: float, digits: int = 4) -> str:
    """Such as `.4812`."""
    return f"{value:.{digits}f}".removeprefix("0")


def pair(*summaries: Result, metrics: tuple[str, str] = ("hr@10", "ndcg@10")) -> str:
    """The means of two metrics over some summaries."""
    if not summaries:
        return MISSING
    means = (statistics.fmean(s[metric] for s in summaries) for metric in metrics)
    return " / ".join(map(figure, means))


def tested(found: list[Result], ranking: str) -> str:
    """The mean test HR@10 / NDCG@10 of some runs."""
    return pair(*(run["test"][ranking] for run in found))


def both_rankings(found: list[Result]) -> Row:
    """`tested`, in a column for each ranking."""
    return {title: tested(found, ranking) for ranking, title in RANKINGS.items()}
