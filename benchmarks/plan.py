"""The accuracy experiments, in the order in which they run."""

from dataclasses import dataclass, field, fields
from typing import Any

from hsrec_geo.models import HSRecConfig, SASRecConfig


@dataclass(frozen=True)
class Variant:
    """A model and its settings. `facts` says whether its graph is `real`, `shuffled` or `none`."""

    model: str
    settings: dict[str, Any] = field(default_factory=dict)
    facts: str = "real"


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


def plan() -> list[Experiment]:
    """Every run behind the tables in the docs."""
    small, pair, seeds = ("beauty", "ml-100k"), ("hsrec", "sasrec-recipe"), range(3)
    runs = [Experiment("ml-1m", "hsrec")]
    runs += [Experiment(data, name, seed=s) for s in seeds for data in small for name in pair]
    runs += [
        Experiment("ml-100k", name, seed=s) for s in seeds for name in ("sasrec", "hsrec-paper")
    ]
    runs += [Experiment(data, "popular") for data in (*small, "ml-1m")]
    runs += [Experiment("beauty", "hsrec", "cold")]
    runs += [
        Experiment("beauty", name, how) for how in ("last-step", "global-time") for name in pair
    ]
    runs += [Experiment("beauty", name) for name in CONTROLS[1:]]
    runs += [Experiment("ml-100k", name) for name in CONTROLS[1:] if name not in SPARSE_ONLY]
    return [*runs, Experiment("ml-1m", "sasrec-recipe")]
