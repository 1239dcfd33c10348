"""Results on standard output: for a person, or as one JSON document."""

import json
import logging
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hsrec_geo.cli import layout
from hsrec_geo.cli.terminal import as_flags
from hsrec_geo.evaluation.metrics import CUTOFFS
from hsrec_geo.explain import Report
from hsrec_geo.explain.wording import name
from hsrec_geo.study import Comparison, Search

logger = logging.getLogger(__name__)

_PROTOCOLS = {"full": "whole catalogue", "sampled": "100 negatives"}
_LEVEL = 0.05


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


def as_document(tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Prints the rows of the tables as one JSON list, while it passes them on."""
    opening = "["
    for table in tables:
        for row in table.astype(object).where(table.notna(), None).to_dict("records"):
            print(opening, json.dumps(row), sep="\n ", end="")
            opening = ","
        yield table
    print("[]" if opening == "[" else "\n]")


def explanations(report: Report, attention: bool) -> None:
    """Prints explanations as JSON, each with the paths to the past events if asked for."""
    if cause := report.notice:
        logger.warning("%s", cause)
    history = {"history": report.to_dict()["history"]} if attention else {}
    document([record | history for record in report.to_records()])


def recommendations(tables: Iterable[pd.DataFrame]) -> None:
    """Prints recommendations in aligned columns."""
    for number, table in enumerate(tables):
        cells = table.assign(score=table["score"].map("{:.3f}".format)).fillna("")
        if "fallback" in cells:
            cells["fallback"] = cells["fallback"].map({True: "popular", False: ""})
        header = [list(cells)] if number == 0 else []
        layout.long_table([*header, *cells.itertuples(index=False)], right=(1, 3))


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
    parts |= {
        f"test, {tie}": result["test"][tie] for tie in ("tied", "untied") if tie in result["test"]
    }
    metrics = [f"{metric}@{k}" for metric in ("hr", "ndcg") for k in CUTOFFS] + ["mrr@10"]
    for protocol, title in _PROTOCOLS.items():
        rows = [
            (part, f"{own['users']:,}", *(_metric(own[protocol], metric) for metric in metrics))
            for part, own in parts.items()
        ]
        print()
        layout.table([(title, "users", *map(str.upper, metrics)), *rows], right=range(1, 9))


def comparison(data: dict[str, Any], result: Comparison) -> None:
    """Prints a table for each protocol, with the marks of the paired tests."""
    about = result.to_dict()
    seeds = "seed" + "s" * (len(about["seeds"]) > 1) + " " + ", ".join(map(str, about["seeds"]))
    print(f"{_counts(data)}; split {about['split']}; {about['users']:,} test users; {seeds}")
    mean, best, p = map(result.table, ("mean", "best", "p"))
    marks = np.select([best, p >= _LEVEL], ["*", "~"], " ")
    cells = mean.map("{:.4f}".format) + marks
    for protocol, title in _PROTOCOLS.items():
        own = cells[protocol].assign(p=p[protocol, "ndcg@10"].map("{:.2g}".format))
        header = (title, *map(str.upper, mean[protocol]), "p (NDCG@10)")
        print()
        layout.table([header, *own.itertuples()])
    print(f"\n* best   ~ not significantly below the best (p >= {_LEVEL})")
    print("p: paired t-test across users against the best, with Holm's correction")
    if result.unfinished:
        print(f"Not finished: {', '.join(result.unfinished)}")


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
    print(_counts(result["data"]), _effort(result), f"Saved to {folder}", sep="\n")
    if result["interrupted"]:
        print("To go on training, run the same command with --resume")
    print(f"Next: hsrec recommend {folder} --user ID, or hsrec explain {folder} --user ID")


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


def _metric(metrics: dict[str, float], metric: str) -> str:
    """A metric, with its standard error if it is one of the two that are usually quoted."""
    error = f" +-{metrics[f'{metric}_se']:.4f}" if metric in ("hr@10", "ndcg@10") else ""
    return f"{metrics[metric]:.4f}{error}"
