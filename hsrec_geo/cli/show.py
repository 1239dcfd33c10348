"""Results on standard output: for a person, or as one JSON document."""

import json
import logging
import shlex
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hsrec_geo.cli import layout
from hsrec_geo.cli.terminal import as_flags
from hsrec_geo.explain import Report
from hsrec_geo.explain.wording import name
from hsrec_geo.study import Comparison, Search
from hsrec_geo.study.verdict import LEVEL

logger = logging.getLogger(__name__)

_PROTOCOLS = {"full": "whole catalogue", "sampled": "100 negatives"}
_KINDS = ("repeats", "new")
_AT_TEN = ("recall@10", "hr@10", "precision@10", "ndcg@10", "mrr@10", "coverage@10")


def document(value: Any) -> None:
    """Prints JSON."""
    print(json.dumps(_reworded(value), indent=1))


def _reworded(value: Any) -> Any:
    """Puts flags for keywords in a summary of data, be it the document or a part of it."""
    if not isinstance(value, dict):
        return value
    if "dropped" not in value:
        return {key: _reworded(part) for key, part in value.items()} if "data" in value else value
    return value | {
        "dropped": [loss | {"why": as_flags(loss["why"])} for loss in value["dropped"]],
        "notes": list(map(as_flags, value["notes"])),
    }


def explanations(report: Report, attention: bool) -> None:
    """Prints explanations as JSON, each with the paths to the past events if asked for."""
    if cause := report.notice:
        logger.warning("%s", cause)
    history = {"history": report.to_dict()["history"]} if attention else {}
    document([record | history for record in report.to_records()])


def summary(data: dict[str, Any]) -> None:
    """Prints what `Dataset.summary` returns."""
    lengths = ", ".join(f"{key} {value:,}" for key, value in data["history_length"].items())
    period = data["period"] and "{first} to {last}".format(**data["period"]).replace("T", " ")
    items = ", ".join(
        f"{data[f'items_with_{x}']:,} with {x}" for x in ("events", "facts", "titles")
    )
    repeats = f"{data['repeats']:,} repeats ({data['repeats'] / max(1, data['targets']):.1%})"
    counts = [
        ("users", data["users"], f"events each: {lengths}"),
        ("items", data["items"], f"{items}, {data['items_available']:,} available"),
        ("events", data["events"], f"{data['steps']:,} steps, {repeats}"),
        ("facts", data["triples"], f"{data['entities']:,} entities"),
    ]
    layout.table([(what, f"{count:,}", more) for what, count, more in counts], right=(1,))

    times = f"{period} UTC, read as {data['date_format']}" if period else "none: row order counts"
    columns = [(role, f'"{column}"') for role, column in data["columns"].items()]
    layout.section("Columns", [*columns, ("times", times)])
    kinds = [
        (kind, f"{count:,}", "predicted" if kind in data["target"] else "")
        for kind, count in data["event_types"].items()
    ]
    layout.section("Event types", kinds, (1,))
    layout.section("Item table", list(data["item_columns"].items()))
    coverage = [
        (relation, f"{own['triples']:,} facts", f"{own['coverage']:.1%} of items")
        for relation, own in data["relations"].items()
    ]
    layout.section("Relations", coverage, (1, 2))
    layout.section(
        "Hubs", [(hub["entity"], f"{hub['degree']:,} facts") for hub in data["hubs"]], (1,)
    )
    dropped = [
        (f"{loss['count']:,}", loss["what"], as_flags(loss["why"])) for loss in data["dropped"]
    ]
    layout.section("Dropped", dropped or [("nothing", "", "")], (0,))
    layout.section("Notes", [(as_flags(note),) for note in data["notes"]])


def evaluation(result: dict[str, Any]) -> None:
    """Prints what `Recommender.evaluate` returns."""
    print(f"{_counts(result['data'])}; split {result['split']}", _effort(result), sep="\n")
    parts = {"validation": result["valid"], "test": result["test"]}
    kinds = (*_KINDS, "tied", "untied")
    parts |= {f"test, {kind}": result["test"][kind] for kind in kinds if kind in result["test"]}
    for protocol, title in _PROTOCOLS.items():
        metrics = [metric for metric in _AT_TEN if metric in result["test"][protocol]]
        rows = [
            (part, f"{own['users']:,}", *(_metric(own[protocol], metric) for metric in metrics))
            for part, own in parts.items()
        ]
        print()
        layout.table([(title, "users", *map(_heading, metrics)), *rows], right=range(1, 9))
    metrics = [f"{metric}@{k}" for metric in ("recall", "hr", "ndcg", "mrr") for k in (5, 20)]
    rows = [
        (title, *(_metric(result["test"][protocol], metric) for metric in metrics))
        for protocol, title in _PROTOCOLS.items()
    ]
    print()
    layout.table([("test", *map(_heading, metrics)), *rows], right=range(1, 9))


def comparison(data: dict[str, Any], result: Comparison) -> None:
    """Prints a table for each protocol and kind of target, and last the verdict."""
    about = result.to_dict()
    seeds = "seed" + "s" * (len(about["seeds"]) > 1) + " " + ", ".join(map(str, about["seeds"]))
    print(
        _counts(data), f"split {about['split']}; {about['users']:,} test users; {seeds}", sep="\n"
    )
    # Where there are only baselines to beat, the verdict's test is the one that counts.
    tested = not result.verdict or len(result.runs) > result.verdict.baselines + 1
    figures, test = result.breakdown, about["runs"][0]["test"]
    marks = np.select([figures["best"], (figures["p"] >= LEVEL) & tested], ["*", "~"], " ")
    figures = figures.assign(cell=figures["mean"].map("{:.4f}".format) + marks)
    titles = {(protocol, "all"): title for protocol, title in _PROTOCOLS.items()}
    kinds = {
        ("full", kind): f"{kind}, {test[kind]['users']:,} users" for kind in _KINDS if kind in test
    }
    groups = figures.set_index("model").groupby(["protocol", "targets"])
    for key, title in sorted((titles | kinds).items(), key=lambda entry: entry[0][0]):
        columns = dict(iter(groups.get_group(key).groupby("metric", sort=False)))
        cells = {_heading(str(metric)): own["cell"] for metric, own in columns.items()}
        if tested:
            cells["p"] = columns["ndcg@10"]["p"].map("{:.2g}".format)
        print()
        layout.table([(title, *cells), *pd.DataFrame(cells).itertuples()])
    print("\n* best" + f"   ~ not significantly below the best (p >= {LEVEL})" * tested)
    if tested:
        print("p: paired t-test of NDCG@10 across users against the best, with Holm's correction")
    if result.unfinished:
        print(f"Not finished: {', '.join(result.unfinished)}")
    if result.verdict:
        print(f"\n{textwrap.fill(str(result.verdict), 100)}")


def search(data: dict[str, Any], result: Search) -> None:
    """Prints the trials, and last the best settings as flags."""
    print(f"{_counts(data)}; validation on the whole catalogue\n")
    rows = [
        (number, "failed" if own.ndcg is None else f"{own.ndcg:.4f}", *own.settings.values())
        for number, own in enumerate(result.trials, 1)
    ]
    header = ("trial", "NDCG@10", *result.best.settings)
    layout.table([header, *rows], right=range(len(header)))
    verdict = "The best is trial {best_trial}, with {ndcg:.4f}.".format(**result.to_dict())
    print(f"\n{verdict} Trial 1 is the defaults. For hsrec evaluate or hsrec train:")
    values = {key: "auto" if value is None else value for key, value in result.settings.items()}
    print(f"--model {result.model}", *(f"--set {key}={value}" for key, value in values.items()))


def training(result: dict[str, Any]) -> None:
    """Prints what was trained, and what to do next."""
    folder = shlex.quote(result["out"])
    data, whom = result["data"], "--user ID" if result["data"]["events"] else "--history FILE"
    held = _counts(data) if data["events"] else "{items:,} items, {triples:,} facts".format(**data)
    print(held, _effort(result), f"Saved to {folder}", sep="\n")
    if result["interrupted"]:
        print("To go on training, run the same command with --resume")
    print(f"Next: hsrec recommend {folder} {whom}, or hsrec explain {folder} {whom}")


def demo(data: dict[str, Any], results: Sequence[dict[str, Any]], report: Report) -> None:
    """Prints the tour."""
    print(f"Generated films: {_counts(data)}.")
    print("Each viewer follows a director for a while, then drifts to another.")
    found = [(own["model"], f"{own['test']['full']['hr@10']:.0%}") for own in results]
    layout.section("How often a viewer's next film is in the top 10", found, (1,))
    layout.section(
        f"Viewer {report.user.id} last saw", [(name(e.item),) for e in report.history[-5:]]
    )
    print("\nRecommendations, and why", *str(report).splitlines(), sep="\n  ")
    print("\nWith your own files")
    print("  hsrec train events.csv --items products.csv --out model")
    print("  hsrec explain model --user ID")


def _counts(data: dict[str, Any]) -> str:
    return "{users:,} users, {items:,} items, {events:,} events, {triples:,} facts".format(**data)


def _effort(result: dict[str, Any]) -> str:
    if not result["epochs"]:
        return f"{result['model']}: nothing to train"
    return "{model}: kept epoch {best_epoch} of {epochs}, {train_seconds:.1f} s".format(**result)


def _heading(metric: str) -> str:
    return metric.upper() if metric.startswith(("hr", "ndcg", "mrr")) else metric.capitalize()


def _metric(metrics: dict[str, float], metric: str) -> str:
    """A metric, if there is one. NDCG@10, by which models are chosen, has its standard error."""
    error = f" +-{metrics[f'{metric}_se']:.4f}" if metric == "ndcg@10" else ""
    return f"{metrics[metric]:.4f}{error}" if metric in metrics else ""
