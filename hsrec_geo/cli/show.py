"""Results on standard output: for a person, or as one JSON document."""

import json
import logging
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd
from rich.cells import cell_len

from hsrec_geo.evaluation.metrics import CUTOFFS
from hsrec_geo.explain import Report
from hsrec_geo.explain.text import notice
from hsrec_geo.explain.wording import name, printable

logger = logging.getLogger(__name__)

_PROTOCOLS = {"full": "whole catalogue", "sampled": "100 negatives"}


def document(value: Any) -> None:
    """Prints JSON."""
    print(json.dumps(value, indent=1))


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
    if cause := notice(report):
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
        _table([*header, *cells.itertuples(index=False)], right=(1, 3))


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
    _table([(what, f"{count:,}", more) for what, count, more in counts], right=(1,))

    times = f"{period} UTC, read as {data['date_format']}" if period else "none: row order counts"
    columns = [(role, f'"{column}"') for role, column in data["columns"].items()]
    _section("Columns", [*columns, ("times", times)])
    kinds = [
        (kind, f"{count:,}", "predicted" if kind in data["target"] else "")
        for kind, count in data["event_types"].items()
    ]
    _section("Event types", kinds, (1,))
    _section("Item table", list(data["item_columns"].items()))
    coverage = [
        (relation, f"{own['triples']:,} facts", f"{own['coverage']:.1%} of items")
        for relation, own in data["relations"].items()
    ]
    _section("Relations", coverage, (1, 2))
    _section("Hubs", [(hub["entity"], f"{hub['degree']:,} facts") for hub in data["hubs"]], (1,))
    dropped = [(f"{loss['count']:,}", loss["what"], loss["why"]) for loss in data["dropped"]]
    _section("Dropped", dropped or [("nothing", "", "")], (0,))
    _section("Notes", [(note,) for note in data["notes"]])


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
            (part, f"{own['users']:,}", *(_figure(own[protocol], metric) for metric in metrics))
            for part, own in parts.items()
        ]
        print()
        _table([(title, "users", *map(str.upper, metrics)), *rows], right=range(1, 9))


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
    _section("How often a viewer's next film is in the top 10", found, (1,))
    _section(f"Viewer {report.user.id} last saw", [(name(e.item),) for e in report.history[-5:]])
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


def _figure(figures: dict[str, float], metric: str) -> str:
    """A figure, with its standard error if it is one of the two that are usually quoted."""
    error = f" +-{figures[f'{metric}_se']:.4f}" if metric in ("hr@10", "ndcg@10") else ""
    return f"{figures[metric]:.4f}{error}"


def _section(title: str, rows: Sequence[Sequence[Any]], right: Sequence[int] = ()) -> None:
    if rows:
        print(f"\n{title}")
        _table(rows, right, indent="  ")


def _table(rows: Sequence[Sequence[Any]], right: Sequence[int] = (), indent: str = "") -> None:
    """Aligns columns, those in `right` to the right. No cell is cut short or read as markup."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = [gaps[i] + cell if i in right else cell + gaps[i] for i, cell in enumerate(row)]
        print((indent + "  ".join(padded)).rstrip())
