"""Both papers' tables and figures, ours beside the published ones, in `docs/papers.md`.

    python -m benchmarks.accuracy.papers [--data DIR] [--device cuda] [--amazon-book]

It runs what has no result under `results/`: delete a file to measure it anew. Stop it whenever you
like, and run several copies to share the work. Without `--data`, the data sets are downloaded.
"""

import torch

from benchmarks.accuracy.experiments import options, run_missing
from benchmarks.accuracy.plan import paper_runs
from benchmarks.data_sets import load
from benchmarks.records import read, record
from benchmarks.report import pages


def main() -> None:
    """Runs what is missing, then rewrites the tables and plots."""
    parser = options(__doc__)
    parser.add_argument("--amazon-book", action="store_true", help="for table 4, and not Beauty")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)

    experiments = paper_runs("amazon-book" if arguments.amazon_book else "beauty")
    for name in dict.fromkeys(experiment.data for experiment in experiments):
        if not read(f"sizes/{name}"):
            found = load(name, arguments.data).summary()
            sizes = {key: found[key] for key in ("users", "items", "events")}
            graph = {"facts": found["triples"], "relations": len(found["relations"])}
            record(f"sizes/{name}", sizes | graph)
    run_missing(experiments, arguments.data, arguments.device)
    pages.main()


if __name__ == "__main__":
    main()
