"""HSRec (Yang and Dong, 2022), as printed and with our additions."""

from dataclasses import replace
from functools import partial
from typing import Self

import torch
from torch import Tensor

from hsrec_geo import nn
from hsrec_geo.errors import InputError
from hsrec_geo.loader import Batch
from hsrec_geo.models.base import Domain, State
from hsrec_geo.models.completion import Completion
from hsrec_geo.models.graph_encoder import GraphEncoder
from hsrec_geo.models.hsrec_config import HSRecPaperConfig
from hsrec_geo.models.sasrec import SASRec
from hsrec_geo.models.users import user_rows
from hsrec_geo.nn.attention import take_last
from hsrec_geo.nn.gnn import GNNS
from hsrec_geo.nn.shapes import distinct, locate
from hsrec_geo.nn.table import keep_rows, lookup
from hsrec_geo.sampler import ItemLinks, PathBatch, PathSampler


class HSRec(SASRec):
    """SASRec's reading of the sequence, fused with a reading of the paths to each event.

    Args:
        config: `HSRecPaperConfig` or `HSRecConfig`, fitted to the data.
        domain: The catalogue and its facts.
        path_encoder: Replaces `nn.PathEncoder`; it must give `config.path_dim` channels.
        pooling: Replaces `nn.PathPooling`.
        fusion: Replaces `nn.ConcatFusion` or `nn.ResidualFusion`.
        item_encoder: Replaces `nn.ItemEncoder`.
        encoder: The GNN of the setting ``encoder="custom"``. See `GraphEncoder`.
    """

    config: HSRecPaperConfig
    known_users: Tensor
    catalogue_keys: Tensor | None
    features: Tensor | None

    def __init__(
        self,
        config: HSRecPaperConfig,
        domain: Domain,
        *,
        path_encoder: torch.nn.Module | None = None,
        pooling: torch.nn.Module | None = None,
        fusion: torch.nn.Module | None = None,
        item_encoder: torch.nn.Module | None = None,
        encoder: torch.nn.Module | None = None,
    ) -> None:
        super().__init__(config, domain)
        facts, dim, path_dim = domain.facts, self.dim, config.path_dim
        self.sampler = PathSampler(
            facts, config.num_paths, config.max_hops, config.num_walks, config.seed
        )
        self.links = ItemLinks(facts, config.num_links)
        self.nodes = nn.Table(facts.num_nodes, dim)
        self.trained = _trained_nodes(self.trained, self.links)

        node_dim = path_dim - path_dim // 4
        known = domain.user_events > 0 if config.user_embedding else torch.ones(1, dtype=torch.bool)
        self.register_buffer("known_users", known)
        self.users = nn.Table(len(known), node_dim, std=0.1)
        self.narrow = torch.nn.Linear(dim, node_dim, bias=False)
        self.path_encoder = path_encoder or nn.PathEncoder(
            node_dim,
            path_dim // 4,
            facts.num_relations,
            max_nodes=config.max_hops + 1,
            layers=int(config.entity_attention),
        )
        self.pooling = pooling or nn.PathPooling(path_dim)
        self.interactions = None
        if config.interaction_attention:
            self.interactions = self._attention(nn.InteractionEncoder, path_dim, 1, 1)
        self.fusion = fusion or (
            nn.ConcatFusion(dim, path_dim, config.activation)
            if config.fusion == "concat"
            else nn.ResidualFusion(dim, path_dim)
        )

        self._add_item_parts(domain, item_encoder, encoder)
        self.candidate_paths = None
        self.register_buffer("catalogue_keys", None, persistent=False)
        if config.candidate_paths:
            linked = int(self.links.rarity.count_nonzero())
            self.candidate_paths = nn.CandidatePaths(
                dim, 2 * facts.num_relations, facts.num_nodes, linked
            )
            self.decay = nn.RecencyDecay(domain.num_kinds)
            self.repeat_decay = nn.RecencyDecay(domain.num_kinds)
        self.completion = None
        if config.completion != "none" and len(facts.col):
            self.completion = Completion(config.completion, self.nodes, facts)

    def _add_item_parts(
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

    def encode(self, batch: Batch) -> State:
        interest, _, _ = self.read_paths(batch)
        if self.interactions is None:
            interest = take_last(interest, batch.last)
        else:
            interest = self.interactions(interest, batch.last)
        state = super().encode(batch)
        if self.completion and self.training:
            loss = self.completion.loss(self.config.completion_facts)
            state = replace(state, penalty=state.penalty + self.config.completion_weight * loss)
        query = self.fusion(state.query, interest)
        if self.candidate_paths is None:
            return replace(state, query=query)
        recency = batch.time, batch.timed, batch.kind, batch.last
        node, relation = self.event_links(batch)
        decays = self.decay(*recency), self.repeat_decay(*recency)
        profile = self.candidate_paths(
            query, batch.item, node, relation, self.links.rarity, *decays
        )
        return replace(state, query=query, profile=profile)

    def score(self, state: State, items: Tensor | None = None) -> Tensor:
        scores = super().score(state, items)
        if self.candidate_paths is None or state.profile is None:
            return scores
        keys = self.catalogue_keys if items is None else None
        return state.profile.add_to(scores, self._keys(items) if keys is None else keys)

    def prepare(self) -> None:
        super().prepare()
        self.catalogue_keys = self._keys(None) if self.candidate_paths else None

    def _keys(self, items: Tensor | None) -> Tensor:
        assert self.candidate_paths is not None
        if items is None:
            items = torch.arange(self.num_items, device=self.device)
        return self.candidate_paths.keys(items, self.links(items))

    def read_paths(self, batch: Batch) -> tuple[Tensor, PathBatch, Tensor]:
        """Each event's pooled paths ``[B, L, C]``, the paths, and their attention weights."""
        paths = self.sampler(batch.user, batch.item, batch.length)
        nodes, place = distinct(paths.nodes[:, 1:].clamp(min=0), len(self.trained))
        features = lookup(self.narrow(self._node_vectors(nodes)) * self.dim**0.5, place)
        tokens = torch.cat([self._user_tokens(paths.nodes[:, 0]).unsqueeze(1), features], dim=1)
        encoded = self.path_encoder(tokens, paths.relations, paths.lengths)
        pooled, weight = self.pooling(encoded, paths.ptr)
        return pooled[: batch.item.numel()].unflatten(0, batch.item.shape), paths, weight

    def event_links(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The nodes ``[B, L, K]`` that each event links to, and the gate of each link."""
        node = self.links(batch.item).masked_fill(~batch.real.unsqueeze(2), -1)
        far = lookup(self.links.via, batch.item) >= 0
        return node, 2 * lookup(self.links.relation, batch.item) + far

    def _user_tokens(self, user: Tensor) -> Tensor:
        if not self.config.user_embedding:
            return self.users.weight.expand(len(user), -1)
        return user_rows(self.users, self.known_users, user)

    def inherit(self, old: Self, frozen: bool) -> None:
        initial = self.nodes.weight.detach().clone() if self.completion and not frozen else None
        super().inherit(old, frozen)
        if initial is not None:
            # TransE scales each vector to unit length, and at zero that has no usable gradient.
            blank = ~self.nodes.weight.any(1)
            self.nodes.weight.detach()[blank] = initial[blank]

    def _inherit_tensor(self, name: str, tensor: Tensor, source: Tensor, old: Self) -> None:
        def moved(node: Tensor) -> Tensor:
            return old.sampler.facts.renumber(node, self.sampler.facts)

        if name in ("sampler.walk_nodes", "links.node", "links.via"):
            tensor[: len(source)] = moved(source)
        elif name in ("sampler.walk_relations", "links.relation", "links.onward"):
            tensor[: len(source)] = source
        elif name in ("sampler.degree", "links.rarity"):
            # A node that meant nothing before, such as a brand of one item, may now join two.
            # One that meant nothing because all items had it must not begin to join old ones.
            rows = moved(torch.arange(len(source), device=source.device))
            shared = old.links.node[old.links.node >= 0].bincount(minlength=len(source)) > 1
            tensor[rows] = torch.where((source > 0) | shared, source, tensor[rows])
        elif name in ("encoder.sampler.node", "encoder.sampler.relation"):
            rows = moved(torch.arange(len(source), device=source.device))
            tensor[rows] = moved(source) if name.endswith("node") else source
        elif name in ("nodes.weight", "trained", "candidate_paths.gain"):
            tensor.zero_()[moved(torch.arange(len(source), device=source.device))] = source
        else:
            super()._inherit_tensor(name, tensor, source, old)


def _trained_nodes(items: Tensor, links: ItemLinks) -> Tensor:
    """The items with training events, and the entities that such an item shares with another."""
    linked = links(items.nonzero().squeeze(1))
    trained = torch.zeros_like(links.rarity, dtype=torch.bool)
    trained[linked[linked >= 0]] = True
    trained[: len(items)] = items
    return trained
