"""HSRec's settings: as printed, and with our additions."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from hsrec_geo.counts.counting import Counting
from hsrec_geo.counts.people import REACH
from hsrec_geo.errors import InputError
from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Statistics
from hsrec_geo.models.completion import COMPLEX, Scorer
from hsrec_geo.models.config import Loss
from hsrec_geo.models.sasrec import SASRecConfig
from hsrec_geo.models.settings import bounded


@dataclass(frozen=True, kw_only=True)
class HSRecPaperConfig(SASRecConfig):
    """The defaults are the paper's equations, in sizes of our choosing.

    Attributes:
        event_paths: Whether the paper's branch of paths to past events is there at all.
        num_paths: Most paths that lead to one event.
        max_hops: Most edges in such a path, counting the one that leaves the user.
        num_walks: Walks drawn from each event to find them.
        path_dim: Size of a path's tokens, a quarter of which is the relation.
        entity_attention: Whether a path is read by attention. If not, it is its tokens' mean.
        pooling: How an event's paths become one vector: the paper's `attention`, or the name of
            one of PyG's aggregations, such as `mean`. In Python it may be any aggregation module.
        interaction_attention: Whether events' paths attend to each other before the fusion.
        user_embedding: Whether a path starts with the user's own vector, or with one for all.
        fusion: The paper's `concat`, or `residual`.
        activation: What follows the `concat` fusion.
        item_encoder: Whether an item's vector includes a message from its neighbours.
        own_dropout: How often training hides an item's own embedding behind that message.
            Auto: .01, rising to .1 with the data's sparsity.
        candidate_paths: Whether paths from the history to a candidate add to its score.
        baskets: Whether the model is told if it is to open a new basket, and after how long, or to
            go on with one. Auto: yes, unless single events are held out.
        people: Whether paths through other people add to the score.
        reach: How many events on either side of one such a path may join it with. Each item keeps
            four times as many neighbours. Auto: a third of the mean history, or its number of
            baskets if that is less, from 12 to 40.
        words: Whether paths through the words of titles and descriptions do.
        repeat: Whether a user's own counts, over their whole history, do.
        trend: Whether an item's recent counts do.
        gate_dim: Size of the hidden layer of the gates that weigh those four.
        gate_decay: Its weight decay, if 2,000 users teach it. With fewer it is stronger.
        num_links: Length of each item's list of neighbours, for those two.
        encoder: A GNN that makes an item's message, in the place of the plain item encoder.
            In Python it may be any PyG module, which shows here as `custom`.
        encoder_layers: Its layers, and so the hops that are sampled for it.
        fanout: Most neighbours of a node in that sample.
        item_features: Whether the items' dense features, if they have any, join their vectors.
        completion: A scorer of facts, whose loss on the model's own node vectors joins training.
        completion_weight: The weight of that loss.
        completion_facts: How many facts it scores in a step.
    """

    event_paths: bool = True
    num_paths: int = bounded(2, 1, SETTINGS["num_paths"])
    max_hops: int = bounded(3, 3, SETTINGS["max_hops"])
    num_walks: int = bounded(4, 1, SETTINGS["num_walks"])
    path_dim: int = bounded(32, 4, SETTINGS["path_dim"])
    entity_attention: bool = True
    pooling: str = "attention"
    interaction_attention: bool = True
    user_embedding: bool = True
    fusion: Literal["concat", "residual"] = "concat"
    activation: Literal["identity", "tanh", "relu", "gelu"] = "identity"
    item_encoder: bool = False
    own_dropout: float | None = bounded(None, 0, 1)
    candidate_paths: bool = False
    baskets: bool | None = False
    people: bool = False
    reach: int | None = bounded(None, 1, SETTINGS["reach"])
    words: bool = False
    repeat: bool = False
    trend: bool = False
    gate_dim: int = bounded(48, 1, SETTINGS["gate_dim"])
    gate_decay: float = bounded(1.0, 0, 100)
    num_links: int = bounded(16, 2, SETTINGS["num_links"])
    encoder: Literal["none", "graphsage", "gat", "rgcn", "lightgcn", "custom"] = "none"
    encoder_layers: int = bounded(2, 1, SETTINGS["encoder_layers"])
    fanout: int = bounded(8, 1, SETTINGS["fanout"])
    item_features: bool = False
    completion: Scorer = "none"
    completion_weight: float = bounded(0.3, 0, 1000)
    completion_facts: int = bounded(2048, 2, SETTINGS["completion_facts"])

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.completion in COMPLEX and self.dim and self.dim % 2:
            raise InputError(f"setting dim ({self.dim}) must be even for {self.completion}")

    def rules(self, data: Statistics) -> dict[str, Any]:
        return super().rules(data) | {
            "own_dropout": round(0.01 + 0.09 * data.sparsity, 2),
            "reach": min(max(REACH, round(data.mean_length / max(3, data.basket_size))), 40),
        }

    @property
    def counting(self) -> Counting:
        return replace(super().counting, reach=self.reach or REACH)


@dataclass(frozen=True, kw_only=True)
class HSRecConfig(HSRecPaperConfig):
    """The settings of `hsrec`, the default model."""

    max_length: int = 50
    loss: Loss = "softmax"
    lookahead: float | None = None
    learning_rate: float = 0.003
    table_pace: float | None = None
    table_decay: float | None = None
    patience: int | None = None
    dim: int | None = None
    layers: int | None = None
    heads: int = 2
    positions: Literal["learned", "distance"] = "distance"
    time_gaps: bool = True
    item_bias: bool = True
    path_dim: int = 16
    user_embedding: bool = False
    fusion: Literal["concat", "residual"] = "residual"
    item_encoder: bool = True
    candidate_paths: bool = True
    item_features: bool = True
    baskets: bool | None = None
    people: bool = True
    words: bool = True
    repeat: bool = True
    trend: bool = True
