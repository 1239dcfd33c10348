"""What share of the processor's matrix throughput training reaches, and where the rest goes.

    python -m benchmarks.speed.throughput --data DIR [--name ml-100k]

One thread trains default `hsrec` for an epoch three times: to count the operations of its matrix
products, to time it, and under the profiler. The ceiling is a large square product.
"""

from collections import Counter
from pathlib import Path

import torch
from torch.utils.benchmark import Timer
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.accuracy.plan import VARIANTS
from benchmarks.data_sets import load, options
from benchmarks.records import Result, record_missing
from benchmarks.speed.epochs import time_epoch

SIDE = 2048
KINDS = {
    "Matrix products": ("mm",),
    "Attention": ("attention",),
    "Softmax and normalisation": ("softmax", "norm", "amax"),
    "Gathering and scattering": ("index", "gather", "scatter", "embedding", "take", "segment"),
    "Sorting and searching": ("sort", "unique", "nonzero", "walk"),
    "Optimiser": ("adam", "lerp"),
    "Elementwise work and copies": ("aten::",),
    "Autograd": ("",),
}


def measure(name: str, root: Path) -> Result:
    """The two rates, and the profile by kind of operation."""
    split, variant = load(name, root).split("last-event"), VARIANTS["hsrec"]
    product = Timer("x @ x", globals={"x": torch.randn(SIDE, SIDE)}).blocked_autorange(
        min_run_time=2
    )
    with FlopCounterMode(display=False) as counter:
        time_epoch(variant, split)
    seconds = time_epoch(variant, split)["epoch_seconds"]
    with torch.profiler.profile() as profile:
        time_epoch(variant, split)
    spent: Counter[str] = Counter()
    for event in profile.key_averages():
        kind = next(k for k, words in KINDS.items() if any(w in event.key.lower() for w in words))
        spent[kind] += event.self_cpu_time_total
    return {
        "data": name,
        "ceiling_gflops": 2 * SIDE**3 / product.median / 1e9,
        "gflops": counter.get_total_flops() / seconds / 1e9,
        "shares": {kind: spent[kind] / spent.total() for kind in KINDS},
    }


def main() -> None:
    """Measures and records each data set that has no result."""
    arguments = options(__doc__).parse_args()
    torch.set_num_threads(1)
    for name in arguments.name:
        record_missing(f"throughput/{name}", measure, name, arguments.data)


if __name__ == "__main__":
    main()
