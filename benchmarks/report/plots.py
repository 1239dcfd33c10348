"""The papers' figures, from the files in `results/`."""

import math
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from benchmarks.accuracy.plan import ENTROPY_WEIGHTS, SWEEPS, SWEPT_MODELS, swept
from benchmarks.report.cells import mean, runs


def sweep(setting: str) -> Figure:
    """Figure 3 (`dim`) or 4 (`max_length`) of the HSRec paper, on ML-100k, with seed 0."""
    figure, panels = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
    for panel, metric in zip(panels, ("hr@10", "ndcg@10"), strict=True):
        for model, marker in zip(SWEPT_MODELS, "os^", strict=True):
            found = [runs("ml-100k", swept(model, setting, value)) for value in SWEEPS[setting]]
            values = [mean(point[:1], "sampled", metric) for point in found]
            panel.plot(SWEEPS[setting], values, marker=marker, label=model)
        panel.set(xlabel=setting, xticks=SWEEPS[setting], ylabel=f"{metric.upper()}, 100 negatives")
    panels[1].legend()
    return figure


def entropy() -> Figure:
    """The entropy of the first block's attention, and the quality, by the regulariser's weight."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
    found = [runs("ml-100k", name, "80-10-10") for name in ENTROPY_WEIGHTS]
    weights = [f"{variant.settings['entropy_weight']:g}" for variant in ENTROPY_WEIGHTS.values()]
    left.plot(weights, [own[0]["attention_entropy"] if own else math.nan for own in found], "o-")
    left.set(xlabel="entropy_weight", ylabel="Mean attention entropy, nats")
    quality = [[mean(own, "full", key) for own in found] for key in ("ndcg@10", "ndcg@10_se")]
    right.errorbar(weights, *quality, fmt="o-", capsize=3)
    right.set(xlabel="entropy_weight", ylabel="NDCG@10, whole catalogue")
    return figure


def save_all(folder: Path) -> None:
    """Draws each one as a PNG file."""
    folder.mkdir(exist_ok=True)
    for name, figure in (
        {setting: sweep(setting) for setting in SWEEPS} | {"entropy": entropy()}
    ).items():
        figure.savefig(folder / f"{name}.png", dpi=110, metadata={"Software": None})
        plt.close(figure)
