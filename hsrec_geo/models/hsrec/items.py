"""Item vectors that know the graph and the items' features. The paper has none of this."""

from functools import partial
from typing import Self

import torch
from torch import Tensor

from hsrec_geo import nn
from hsrec_geo.errors import InputError
from hsrec_geo.models.base import Domain
from hsrec_geo.models.graph_encoder import GraphEncoder
from hsrec_geo.models.hsrec.config import HSRecPaperConfig
from hsrec_geo.models.sasrec import SASRec
from hsrec_geo.nn.gnn import GNNS
from hsrec_geo.nn.growth import Growth
from hsrec_geo.nn.shapes import distinct, locate
from hsrec_geo.nn.table import keep_rows, lookup
from hsrec_geo.sampler import ItemLinks


class NodeTable(nn.Table):
    """A vector for each item and entity. With `random`, new nodes start from random ones."""

    random = False

    def grow(self, old: Self, growth: Growth) -> None:
        initial = self.weight.clone()
        growth.move_rows(self.weight, old.weight)
        if self.random and not growth.frozen:
            self.weight.copy_(torch.where(self.weight.any(1, keepdim=True), self.weight, initial))


class GraphSASRec(SASRec):
    """SASRec with a vector for each node, whose items get a message from their neighbours."""

    config: HSRecPaperConfig
    nodes: NodeTable
    features: Tensor | None

    def _add_nodes(self, domain: Domain) -> None:
        self.links = ItemLinks(domain.facts, self.config.num_links)
        self.nodes = NodeTable(domain.facts.num_nodes, self.dim)
        self.trained = _trained_nodes(self.trained, self.links)

    def _add_messages(
        self, domain: Domain, item_encoder: torch.nn.Module | None, gnn: torch.nn.Module | None
    ) -> None:
        config, facts, dim = self.config, domain.facts, self.dim
        if gnn is None and config.encoder == "custom":
            raise InputError("a custom encoder is passed as a module, in Python: encoder=module")
        if gnn is None and config.encoder != "none":
            gnn = GNNS[config.encoder](dim, config.encoder_layers, facts.num_relations - 2)
        self.item_encoder = self.encoder = self.feature_encoder = None
        if gnn is not None:
            self.encoder = GraphEncoder(gnn, facts, dim, config.encoder_layers, config.fanout)
            self.replayable = False
        elif item_encoder or config.item_encoder:
            self.item_encoder = item_encoder or nn.ItemEncoder(dim)
        features = domain.features if config.item_features else None
        self.register_buffer("features", features, persistent=False)
        if features is not None:
            self.feature_encoder = nn.FeatureEncoder(features, dim)

    def embed(self, items: Tensor) -> Tensor:
        if self.encoder is None:
            return self._embed(items)
        items, place = distinct(items)
        return lookup(self._embed(items), place)

    def _embed(self, items: Tensor) -> Tensor:
        own = super().embed(items)
        if not (self.item_encoder or self.encoder or self.feature_encoder):
            return own
        neighbours = self.links(items)[:, 1:]
        neighbours = neighbours.masked_fill(~self.trained.take(neighbours), -1)
        features = None if self.features is None else lookup(self.features, items)
        hidden = torch.zeros_like(items, dtype=torch.bool)
        if self.training and self.config.own_dropout:
            # A new item will have nothing but its message, which must learn to stand alone.
            described = (neighbours >= 0).any(1) | (features is not None and features.any(1))
            hidden = described & (
                torch.rand_like(hidden, dtype=own.dtype) < self.config.own_dropout
            )
            own = keep_rows(own, ~hidden)

        vector = own[:, :-1]
        if self.item_encoder:
            vector = self.item_encoder(vector, self.nodes.weight, neighbours)
        if self.encoder:
            vector = vector + self.encoder(items, partial(self._node_vectors, but=items[hidden]))
        if self.feature_encoder:
            vector = vector + self.feature_encoder(features)
        return torch.cat([vector, own[:, -1:]], dim=1)

    def _node_vectors(self, nodes: Tensor, but: Tensor | None = None) -> Tensor:
        """The nodes' own embeddings: zero for the untrained, and for those in `but`."""
        shown = self.trained[nodes]
        if but is not None:
            shown = shown & (locate(nodes, but, len(self.trained)) < 0)
        return keep_rows(self.nodes(nodes), shown)

    def grow(self, old: Self, growth: Growth) -> None:
        growth.pad(self, old)
        if growth.frozen:
            growth.move_rows(self.trained, old.trained)


def _trained_nodes(items: Tensor, links: ItemLinks) -> Tensor:
    """The items with training events, and the entities that such an item shares with another."""
    linked = links(items.nonzero().squeeze(1))
    trained = torch.zeros_like(links.rarity, dtype=torch.bool)
    trained[linked[linked >= 0]] = True
    trained[: len(items)] = items
    return trained
