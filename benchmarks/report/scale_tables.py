"""The tables of large logs and several workers."""

from benchmarks.records import Result, read
from benchmarks.report.cells import MISSING, NAMES, RANKINGS, Row, figure

STAGES = {
    "load": "Loading",
    "first_step": "Setting up",
    "last_step": "{share:.0%} of an epoch",
    "saved": "Validation, gates, refit, saving",
}
PROCESSES = {"alone": "One process", "first": "First of two", "second": "Second of two"}
PROCESSES |= {f"sharded {name}": f"{PROCESSES[name]}, `--sharded`" for name in ("first", "second")}


def large() -> list[Row]:
    """The time and the peak memory up to the end of each stage, for each size of log."""
    results = sorted(read("large/*"), key=lambda result: result["events"])

    def cell(stage: Result | None) -> str:
        return f"{stage['seconds']:.0f} s, {stage['peak_mb']:,} MB" if stage else "not run"

    def ratio(name: str) -> str:
        first, last = (result["stages"].get(name) for result in (results[0], results[-1]))
        return f"{last['seconds'] / first['seconds']:.1f}" if first and last else ""

    return [
        {"Up to the end of": title.format(share=results[0]["share"])}
        | {f"{x['events']:,} events": cell(x["stages"].get(name)) for x in results}
        | ({"Ratio of times": ratio(name)} if results[1:] else {})
        for name, title in STAGES.items()
    ]


def workers_memory() -> list[Row]:
    """What each process holds and sends."""
    (result,), (sharded,) = read("workers/memory"), read("workers/sharded-memory")
    small, large = (
        run | {f"sharded {name}": x for name, x in other.items()}
        for run, other in zip(result["runs"], sharded["runs"], strict=True)
    )

    def each(name: str, key: str) -> float:
        return (large[name][key] - small[name][key]) * 1e6 / (large["events"] - small["events"])

    def cells(name: str, key: str, title: str) -> Row:
        share = each(name, key) / (each("alone", key) or 1)
        return {
            f"{title}, MB": f"{small[name][key]:,} / {large[name][key]:,}",
            f"{title}, bytes an event": f"{each(name, key):.0f} ({share:.0%})",
        }

    def sent(own: Result) -> str:
        return f"{own['step_mb']:.2f} MB ({own['step_mb'] / own['tables_mb']:.2%})"

    return [
        {"": title}
        | cells(name, "resident_mb", "Held")
        | cells(name, "peak_mb", "Peak")
        | {"Sent a step (of the tables)": MISSING if name == "alone" else sent(large[name])}
        for name, title in PROCESSES.items()
    ]


def workers_accuracy() -> list[Row]:
    """Test NDCG@10 and its standard error over users, for one process and for two."""

    def cell(own: Result) -> str:
        return f"{figure(own['ndcg@10'])} ± {figure(own['ndcg@10_se'])}"

    return [
        {"Data": NAMES[result["data"]], "Processes": count}
        | {"Best epoch": str(result[key]["best_epoch"])}
        | {title: cell(result[key]["test"][ranking]) for ranking, title in RANKINGS.items()}
        for result in read("workers/accuracy-*")
        for key, count in (("alone", "1"), ("two", "2"))
    ]


def workers_sharded() -> list[Row]:
    """Beauty's job, trained by one process and by two that each read a half."""
    names = {
        "One process": "jobs/amazon-beauty-default",
        "Two, `--sharded`": "workers/sharded-accuracy",
    }
    return [
        {"Trained by": title, "NDCG@10": f"{figure(result['ndcg@10'])} ± {figure(result['se'])}"}
        for title, name in names.items()
        for result in read(name)
    ]
