"""A comparison as one HTML page."""

from typing import Any

import pandas as pd

from hsrec_geo.explain import wording
from hsrec_geo.study.lineup import SUBJECT, is_baseline

_ABOUT = {
    "hsrec": "the trained model",
    "popular": "the most chosen of all time",
    "trending": "what is popular now",
    "frequency": "what the user chooses most",
    "itemknn": "items that the same people choose",
    "ease": "a linear model of what goes together",
    "transitions": "what people choose next",
    "tifuknn": "what similar users choose",
    "sknn": "what similar sessions hold",
}


def render_page(comparison: Any) -> str:
    """The verdict, the figures with their intervals, and some lists of the two leading models."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("hsrec_geo.study")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters.update(name=wording.name, counted=wording.counted)
    environment.tests.update(baseline=is_baseline)

    figures, verdict = comparison.breakdown.query("protocol == 'full'"), comparison.verdict
    overall = figures.query("targets == 'all' and metric == 'ndcg@10'")
    order = overall.sort_values("mean", ascending=False, kind="stable")["model"].tolist()
    shown = [SUBJECT, verdict.baseline] if verdict else order[:2]
    return environment.get_template("comparison.html").render(
        comparison=comparison,
        result=next(iter(comparison.runs.values()))[0].result,
        about=_ABOUT,
        charts={key: _bars(own, order) for key, own in figures.groupby(["targets", "metric"])},
        shown=shown,
        samples=list(zip(*(comparison.runs[name][0].samples for name in shown), strict=True)),
    )


def _bars(figures: pd.DataFrame, order: list[str]) -> list[dict[Any, Any]]:
    """A row for each model. Its `bar`, `start` and `end` are shares of the chart's width."""
    rows = figures.set_index("model").loc[order].reset_index()
    scaled = rows[["mean", "low", "high"]]
    rows[["bar", "start", "end"]] = scaled / (scaled.max().max() or 1)
    return rows.astype(object).where(rows.notna(), None).to_dict("records")
