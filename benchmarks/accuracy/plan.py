"""The accuracy experiments, in the order in which they run."""

from dataclasses import dataclass, field, fields
from typing import Any

from hsrec_geo.models import MODELS, HSRecConfig, SASRecConfig
from hsrec_geo.nn.gnn import GNNS


@dataclass(frozen=True)
class Variant:
    """A model and its settings.

    `facts` says whether its graph is `real`, `shuffled` or `none`. `features` is a file of them,
    in the folder of the data sets.
    """

    model: str
    settings: dict[str, Any] = field(default_factory=dict)
    facts: str = "real"
    features: str | None = None


# SASRec with every one of hsrec's defaults that does not concern the graph.
_RECIPE = {entry.name: getattr(HSRecConfig(), entry.name) for entry in fields(SASRecConfig)}

VARIANTS = {
    "popular": Variant("popular"),
    "sasrec": Variant("sasrec"),
    "hsrec-paper": Variant("hsrec-paper"),
    "hsrec": Variant("hsrec"),
    "sasrec-recipe": Variant("sasrec", _RECIPE),
    "shuffled-graph": Variant("hsrec", facts="shuffled"),
    "no-graph": Variant("hsrec", facts="none"),
    "no-item-encoder": Variant("hsrec", {"item_encoder": False}),
    "no-candidate-paths": Variant("hsrec", {"candidate_paths": False}),
    "no-time-gaps": Variant("hsrec", {"time_gaps": False}),
    "no-softmax": Variant("hsrec", {"loss": "bce"}),
    "no-lookahead": Variant("hsrec", {"lookahead": 0}),
    "plain-tables": Variant("hsrec", {"table_pace": 1, "table_decay": 0}),
    "concat-fusion": Variant("hsrec", {"fusion": "concat"}),
    "user-embedding": Variant("hsrec", {"user_embedding": True}),
    "no-entity-attention": Variant("hsrec", {"entity_attention": False}),
    "no-interaction-attention": Variant("hsrec", {"interaction_attention": False}),
}
CONTROLS = list(VARIANTS)[list(VARIANTS).index("sasrec-recipe") :]
# These take away what only sparse data gets much of.
SPARSE_ONLY = ("no-lookahead", "plain-tables")

# The HSRec paper: the models of its tables 2 to 4, the ablations of 5 and 6, and figures 3 and 4.
PAPER_MODELS = ("bpr", "ncf", "tensor", "gru4rec", "narm", "sasrec", "tisasrec", "hsrec-paper")
ABLATIONS = {
    f"paper-no-{level}-attention": Variant("hsrec-paper", {f"{level}_attention": False})
    for level in ("entity", "interaction")
}
SWEPT_MODELS = ("sasrec", "tisasrec", "hsrec-paper")
SWEEPS = {"dim": (10, 30, 50, 70, 90), "max_length": (10, 25, 50, 100, 200)}


def swept(model: str, setting: str, value: float) -> str:
    """The name of the variant at one point of a sweep, which may be the model as it comes."""
    usual = getattr(MODELS[model][1], setting) == value
    return model if usual else f"{model}-{setting}={value}"


SWEPT = {
    swept(model, setting, value): Variant(model, {setting: value})
    for model in SWEPT_MODELS
    for setting, values in SWEEPS.items()
    for value in values
}
VARIANTS |= SWEPT | {name: Variant(name) for name in PAPER_MODELS} | ABLATIONS

# The entropy paper, on its own split.
ENTROPY = {
    "entropy": Variant("entropy"),
    "entropy-no-filter": Variant("entropy", {"min_entropy": 0}),
    swept("entropy", "entropy_weight", 0): Variant("entropy", {"entropy_weight": 0}),
    "entropy-neither": Variant("entropy", {"min_entropy": 0, "entropy_weight": 0}),
    "entropy-max": Variant("entropy", {"pooling": "max"}),
    "sasrec": Variant("sasrec"),
}
ENTROPY_WEIGHTS = {
    swept("entropy", "entropy_weight", weight): Variant("entropy", {"entropy_weight": weight})
    for weight in (0, 0.0003, 0.001, 0.003, 0.01, 0.1)
}
VARIANTS |= ENTROPY | ENTROPY_WEIGHTS

ENCODERS = {name: Variant("hsrec", {"encoder": name}) for name in GNNS}
VARIANTS |= ENCODERS | {
    "large-batch": Variant("hsrec", {"batch_events": 10_240}),
    "sparse-updates": Variant("hsrec", {"sparse_rows": 4096}),
    "titles": Variant("hsrec", features="amazon-beauty/titles.parquet"),
}


@dataclass(frozen=True)
class Experiment:
    """One run. The protocol is the name of a split, or `cold`."""

    data: str
    variant: str
    protocol: str = "last-event"
    seed: int = 0

    @property
    def name(self) -> str:
        """Where the result is kept."""
        return f"{self.data}/{self.protocol}/{self.variant}-{self.seed}"


def paper_runs(books: str = "beauty") -> list[Experiment]:
    """The runs behind the papers' tables and figures. `books` is the data of table 4."""
    models = (*PAPER_MODELS, *ABLATIONS, "hsrec")
    runs = [Experiment(data, "popular") for data in ("ml-100k", "ml-1m", books)]
    runs += [Experiment("ml-100k", name, seed=seed) for seed in range(3) for name in models]
    runs += [Experiment("ml-100k", name) for name in SWEPT if name not in models]
    runs += [Experiment("ml-100k", name, "80-10-10") for name in ENTROPY | ENTROPY_WEIGHTS]
    runs += [Experiment(books, name) for name in (*PAPER_MODELS, "hsrec")]
    return runs + [Experiment("ml-1m", name) for name in models]


def plan() -> list[Experiment]:
    """Every run behind the tables in the docs."""
    small, pair, seeds = ("beauty", "ml-100k"), ("hsrec", "sasrec-recipe"), range(3)
    runs = [Experiment(data, name, seed=s) for s in seeds for data in small for name in pair]
    runs += [Experiment("beauty", name, "cold") for name in ("hsrec", "titles")]
    runs += [Experiment("beauty", "titles", seed=s) for s in seeds]
    runs += [Experiment(data, name) for data in small for name in ENCODERS]
    runs += [
        Experiment("beauty", name, how) for how in ("last-step", "global-time") for name in pair
    ]
    runs += [Experiment("beauty", name) for name in (*CONTROLS[1:], "sparse-updates")]
    runs += [Experiment("ml-100k", name) for name in CONTROLS[1:] if name not in SPARSE_ONLY]
    runs += [Experiment("ml-1m", name) for name in ("sasrec-recipe", "large-batch")]
    return list(dict.fromkeys(paper_runs() + runs))
