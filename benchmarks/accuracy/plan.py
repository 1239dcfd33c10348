"""The accuracy experiments, in the order in which they run."""

from dataclasses import dataclass, field, fields
from typing import Any

from hsrec_geo.counts.terms.reading import COUNT_TERMS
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

BASELINES = ("trending", "frequency", "itemknn", "ease", "transitions", "tifuknn", "sknn")
NO_COUNTS = dict.fromkeys(COUNT_TERMS, False)


def learned(facts: str = "real", features: str | None = None, **settings: Any) -> Variant:
    """`hsrec` without the terms that read counts, which would hide a change in the weights."""
    return Variant("hsrec", NO_COUNTS | settings, facts, features)


CONTROLS = {
    "no-counts": learned(),
    "sasrec-recipe": Variant("sasrec", _RECIPE),
    "shuffled-facts": learned("shuffled"),
    "no-graph": learned("none"),
    "no-item-encoder": learned(item_encoder=False),
    "no-candidate-paths": learned(candidate_paths=False),
    "no-time-gaps": learned(time_gaps=False),
    "no-softmax": learned(loss="bce"),
    "no-lookahead": learned(lookahead=0),
    "plain-tables": learned(table_pace=1, table_decay=0),
    "concat-fusion": learned(fusion="concat"),
    "user-embedding": learned(user_embedding=True),
    "no-entity-attention": learned(entity_attention=False),
    "no-interaction-attention": learned(interaction_attention=False),
}
VARIANTS = {name: Variant(name) for name in ("popular", "hsrec", *BASELINES)} | CONTROLS
VARIANTS["shuffled-graph"] = Variant("hsrec", facts="shuffled")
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

ENCODERS = {name: learned(encoder=name) for name in GNNS}
VARIANTS |= ENCODERS | {
    "large-batch": learned(batch_events=10_240),
    "sparse-updates": learned(sparse_rows=4096),
    "titles": learned(features="amazon-beauty/titles.parquet"),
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


# The public benchmarks: the split, and how many seeds.
PUBLIC = {
    "beauty": ("last-event", 3),
    "sports": ("last-event", 3),
    "ml-1m": ("last-event", 1),
    "ml-100k": ("last-event", 3),
    "diginetica": ("sessions", 1),
}
AMAZON, OTHER_SPLITS = ("beauty", "sports"), ("last-step", "global-time")
# Those that suit logs without repeats.
CHEAP = ("itemknn", "ease", "transitions", "sknn")


def public_runs() -> list[Experiment]:
    """The default model on each public benchmark, and what it is set against."""
    runs = []
    for data, (split, seeds) in PUBLIC.items():
        others = ("sasrec-recipe", *CHEAP, *(() if data == "diginetica" else ("shuffled-graph",)))
        runs += [Experiment(data, "hsrec", split, seed) for seed in range(seeds)]
        runs += [Experiment(data, name, split) for name in others]
    compared = ("hsrec", "sasrec-recipe", *CHEAP)
    return runs + [Experiment(d, n, s) for d in AMAZON for s in OTHER_SPLITS for n in compared]


def plan() -> list[Experiment]:
    """Every run behind the tables in the docs."""
    small, pair, seeds = ("beauty", "ml-100k"), ("no-counts", "sasrec-recipe"), range(3)
    runs = [Experiment(data, name, seed=s) for s in seeds for data in small for name in pair]
    runs += [Experiment("beauty", name, "cold") for name in ("no-counts", "titles")]
    runs += [Experiment("beauty", "titles", seed=s) for s in seeds]
    runs += [Experiment(data, name) for data in small for name in ENCODERS]
    runs += [Experiment("beauty", name) for name in (*CONTROLS, "sparse-updates")]
    runs += [Experiment("ml-100k", name) for name in CONTROLS if name not in SPARSE_ONLY]
    runs += [Experiment("ml-1m", name) for name in ("no-counts", "large-batch")]
    return list(dict.fromkeys(public_runs() + paper_runs() + runs))
