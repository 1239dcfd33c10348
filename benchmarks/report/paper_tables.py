"""The two papers' tables, with our figures beside the published ones."""

from benchmarks.accuracy.plan import ABLATIONS, ENTROPY, PAPER_MODELS
from benchmarks.records import read
from benchmarks.report.cells import MISSING, NAMES, Row, both_rankings, figure, mean, runs, tested
from benchmarks.report.published import ACCURACY, METRICS, SIZES

TITLES = NAMES | {"amazon-book": "Amazon Book"}


def table_1() -> list[Row]:
    """The sizes of the data sets."""
    rows = []
    for name, title in TITLES.items():
        (ours,) = read(f"sizes/{name}") or [{}]
        theirs = dict(zip(("users", "items", "relations"), SIZES.get(name, ()), strict=False))
        cells = {
            key.capitalize(): (f"{ours[key]:,}" if ours else MISSING)
            + (f" ({theirs[key]:,})" if key in theirs else "")
            for key in ("users", "items", "relations", "events", "facts")
        }
        rows.append({"Data": title} | cells)
    return rows


def _beside_the_paper(data: str, models: tuple[str, ...]) -> list[Row]:
    rows = []
    for name in models:
        found, published = runs(data, name), ACCURACY.get(data, {}).get(name)
        cells = {
            metric.upper(): (figure(mean(found, "sampled", metric)) if found else MISSING)
            + (f" ({figure(published[place])})" if published else "")
            for place, metric in enumerate(METRICS)
        }
        rows.append({"Model": f"`{name}`"} | cells | {"Whole catalogue": tested(found, "full")})
    return rows


_OVERALL = ("popular", *PAPER_MODELS, "hsrec")
_ABLATED = ("sasrec", "tisasrec", *ABLATIONS, "hsrec-paper", "hsrec")


def table_2() -> list[Row]:
    """All models on ML-100k."""
    return _beside_the_paper("ml-100k", _OVERALL)


def table_3() -> list[Row]:
    """All models on ML-1M."""
    return _beside_the_paper("ml-1m", _OVERALL)


def table_4() -> list[Row]:
    """All models on Amazon Book or, until that has been run, on Beauty."""
    return _beside_the_paper("amazon-book" if runs("amazon-book", "bpr") else "beauty", _OVERALL)


def table_5() -> list[Row]:
    """The ablations on ML-100k."""
    return _beside_the_paper("ml-100k", _ABLATED)


def table_6() -> list[Row]:
    """The ablations on ML-1M."""
    return _beside_the_paper("ml-1m", _ABLATED)


def entropy() -> list[Row]:
    """The entropy model with its parts off in turn, on its own split of ML-100k."""
    rows = []
    for name, variant in ENTROPY.items():
        found = runs("ml-100k", name, "80-10-10")
        changes = "".join(f", `{key}={value}`" for key, value in variant.settings.items())
        rows.append({"Model": f"`{variant.model}`{changes}"} | both_rankings(found))
    return rows
