"""The tables of time and memory."""

from benchmarks.records import read
from benchmarks.report.cells import NAMES, Row, both_rankings, runs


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
        for result in read("epochs-ml-*")
        for name, model in result["models"].items()
    ]


def release() -> list[Row]:
    """An epoch beside the first release's, and on two cores."""
    return [
        {
            "Data": NAMES[result["data"]],
            "Seconds": f"{result['one']:.2f}",
            "First release": f"{result['release']:.2f}",
            "Times as fast": f"{result['release'] / result['one']:.2f}",
        }
        | {
            title: f"{result[side]:.2f} ({result['one'] / result[side]:.2f} times one)"
            for title, side in (("Two threads", "two"), ("`devices=2`", "processes"))
        }
        for result in read("release/*")
    ]


def loading() -> list[Row]:
    """Reading a large CSV file."""
    (result,) = read("loading")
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


def gpu() -> list[Row]:
    """An epoch on the GPU."""
    (result,) = read("gpu")
    return [
        {
            "Model": f"`{run['model']}`",
            "Settings": ", ".join(f"`{k}={str(v).lower()}`" for k, v in run["settings"].items())
            or "the defaults",
            "Seconds an epoch": f"{run['epoch_seconds']:.2f}",
            "Validation, seconds": f"{run['validation_seconds']:.2f}",
            "Device memory": f"{run['peak_mb']:,} MB",
        }
        for run in sorted(result["training"], key=lambda run: (run["model"], -run["epoch_seconds"]))
    ]


def gpu_sampler() -> list[Row]:
    """The sampler on the GPU."""
    sampler = read("gpu")[0]["sampler"]
    sizes = {"Events in one call": f"{sampler['events']:,}", "Paths": f"{sampler['paths']:,}"}
    return [sizes | {"Paths a second": f"{sampler['paths_a_second'] / 1e6:.0f} million"}]


def shortcuts() -> list[Row]:
    """What larger batches and sparse updates do to accuracy, with seed 0."""
    return [
        {"Data": NAMES[data], "Settings": title} | both_rankings(runs(data, name)[:1])
        for data, name, title in (
            ("ml-1m", "no-counts", "the defaults"),
            ("ml-1m", "large-batch", "`batch_events=10240`"),
            ("beauty", "no-counts", "the defaults"),
            ("beauty", "sparse-updates", "`sparse_rows=4096`"),
        )
    ]


def throughput() -> list[Row]:
    """The share of the matrix ceiling that an epoch reaches, and its time by kind of operation."""
    columns = {
        NAMES[result["data"]]: {
            "Ceiling, GFLOP/s": f"{result['ceiling_gflops']:.0f}",
            "Share of it reached": f"{result['gflops'] / result['ceiling_gflops']:.0%}",
        }
        | {f"Time: {kind.lower()}": f"{share:.0%}" for kind, share in result["shares"].items()}
        for result in read("throughput/*")
    }
    keys = next(iter(columns.values()), [])
    return [{"": key} | {name: cells[key] for name, cells in columns.items()} for key in keys]


def wide() -> list[Row]:
    """Milliseconds a call, by the shape of the data, from the smallest size to the largest."""
    results = sorted(read("wide/*"), key=lambda result: result["events"])
    return [
        {"Call": f"`{call}`"}
        | {
            f"`{shape}`": " / ".join(
                f"{own['seconds'][call] * 1000:,.0f}" for own in results if own["shape"] == shape
            )
            for shape in dict.fromkeys(result["shape"] for result in results)
        }
        for call in (results[0]["seconds"] if results else ())
    ]
