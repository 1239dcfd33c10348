"""The model: the paper's two branches and their fusion, and the terms that we add to its score."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn.aggr import Aggregation
from torch_geometric.nn.resolver import aggregation_resolver

from hsrec_geo import nn
from hsrec_geo.counts.candidates import WHOLE_CATALOGUE
from hsrec_geo.errors import InputError
from hsrec_geo.loader import Batch, Query
from hsrec_geo.models.base import Domain, State
from hsrec_geo.models.completion import Completion
from hsrec_geo.models.config import required
from hsrec_geo.models.hsrec.config import HSRecPaperConfig
from hsrec_geo.models.hsrec.facts import FactsTerm, event_links
from hsrec_geo.models.hsrec.gated import COUNT_TERMS, SCALE, SHORTLIST, GatedTerms, Reading
from hsrec_geo.models.hsrec.items import GraphSASRec
from hsrec_geo.models.users import user_rows
from hsrec_geo.nn.attention import take_last
from hsrec_geo.nn.recency import UNKNOWN
from hsrec_geo.nn.shapes import distinct
from hsrec_geo.nn.table import lookup
from hsrec_geo.sampler import PathBatch, PathSampler


class HSRec(GraphSASRec):
    """SASRec's reading of the sequence, fused with a reading of the paths to each event.

    Args:
        config: `HSRecPaperConfig` or `HSRecConfig`, fitted to the data.
        domain: The catalogue and its facts.
        path_encoder: Replaces `nn.PathEncoder`; it must give `config.path_dim` channels.
        pooling: Replaces `nn.PathPooling`: a module like it, or any of PyG's aggregations.
        fusion: Replaces `nn.ConcatFusion` or `nn.ResidualFusion`.
        item_encoder: Replaces `nn.ItemEncoder`.
        encoder: The GNN of the setting ``encoder="custom"``. See `GraphEncoder`.

    Attributes:
        terms: A `ModuleDict` of the `Term`s that add to the inner product, by name.
        gated: The terms that read counts, and the gates that weigh all terms, if there are any.
    """

    known_users: Tensor
    every_item: Tensor
    terms: Any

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
        facts = domain.facts
        self.sampler = PathSampler(
            facts, config.num_paths, config.max_hops, config.num_walks, config.seed
        )
        self._add_nodes(domain)
        if config.event_paths:
            self._add_path_branch(domain, path_encoder, pooling, fusion)
        self._add_messages(domain, item_encoder, encoder)

        self.register_buffer("every_item", torch.arange(self.num_items), persistent=False)
        self.terms = torch.nn.ModuleDict()
        if config.candidate_paths:
            self.terms["facts"] = FactsTerm(self.dim, domain, self.links)
        self.reads_wait = bool(config.baskets)
        self.wait = nn.WaitEncoder(self.dim) if self.reads_wait else None
        counted = [name for name in COUNT_TERMS if getattr(config, name)]
        self.gated, self.reads_counts = None, bool(counted)
        if counted:
            sizes = self.dim + 1, config.gate_dim, bool(config.clock), self.num_items
            self.gated = GatedTerms(counted, *sizes)
        self.completion = None
        if config.completion != "none" and len(facts.col):
            self.completion = Completion(config.completion, self.nodes, facts)
            self.nodes.random = True  # TransE normalises each vector, which has no gradient at 0.

    def _add_path_branch(
        self,
        domain: Domain,
        path_encoder: torch.nn.Module | None,
        pooling: torch.nn.Module | None,
        fusion: torch.nn.Module | None,
    ) -> None:
        config, dim, path_dim = self.config, self.dim, self.config.path_dim
        node_dim = path_dim - path_dim // 4
        known = domain.user_events > 0 if config.user_embedding else torch.ones(1, dtype=torch.bool)
        self.register_buffer("known_users", known)
        self.users = nn.Table(len(known), node_dim, std=0.1)
        self.narrow = torch.nn.Linear(dim, node_dim, bias=False)
        self.path_encoder = path_encoder or nn.PathEncoder(
            node_dim,
            path_dim // 4,
            domain.facts.num_relations,
            max_nodes=config.max_hops + 1,
            layers=int(config.entity_attention),
        )
        self.pooling = _named_pooling(config) if pooling is None else pooling
        self.project = None
        if isinstance(self.pooling, Aggregation) and not isinstance(self.pooling, nn.PathPooling):
            self.replayable = False
            width = self._pool(torch.zeros(2, path_dim), torch.tensor([0, 2]))[0].size(1)
            self.project = None if width == path_dim else torch.nn.Linear(width, path_dim)
        self.interactions = None
        if config.interaction_attention:
            self.interactions = self._attention(nn.InteractionEncoder, path_dim, 1, 1)
        self.fusion = fusion or (
            nn.ConcatFusion(dim, path_dim, config.activation)
            if config.fusion == "concat"
            else nn.ResidualFusion(dim, path_dim)
        )

    def encode(self, batch: Batch) -> State:
        """The paper's query, equation 16. Our additions follow it, and do not change it."""
        if not self.config.event_paths:
            return self._with_additions(super().encode(batch), batch)
        high_order = self.high_order_interest(batch)  # equations 11 to 15
        sequential = super().encode(batch)  # equations 1 to 10
        query = self.fusion(sequential.query, high_order)  # equation 16
        return self._with_additions(replace(sequential, query=query), batch)

    def high_order_interest(self, batch: Batch) -> Tensor:
        """``[B, Q, C]``, what the paths to the events so far say of the user."""
        events, _, _ = self.read_paths(batch)
        if self.interactions is None:
            return take_last(events, batch.last)
        return self.interactions(events, batch.last)  # equation 15

    def read_paths(self, batch: Batch) -> tuple[Tensor, PathBatch, Tensor]:
        """Each event's pooled paths ``[B, L, C]``, the paths, and their attention weights."""
        paths = self.sampler(batch.user, batch.item, batch.length)
        encoded = self.path_encoder(self._tokens(paths), paths.relations, paths.lengths)  # 11, 12
        pooled, weight = self._pool(encoded, paths.ptr)  # equations 13 and 14
        return pooled[: batch.item.numel()].unflatten(0, batch.item.shape), paths, weight

    def event_links(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The nodes ``[B, L, K]`` that each event links to, and the gate of each link."""
        return event_links(self.links, batch)

    def _tokens(self, paths: PathBatch) -> Tensor:
        nodes, place = paths.nodes[:, 1:].clamp(min=0), None
        if not torch.jit.is_tracing():  # One history's nodes are too few to repay a sort.
            nodes, place = distinct(nodes, len(self.trained))
        features = self.narrow(self._node_vectors(nodes)) * self.dim**0.5
        features = features if place is None else lookup(features, place)
        if self.config.user_embedding:
            user = user_rows(self.users, self.known_users, paths.nodes[:, 0])
        else:
            user = self.users.weight.expand(len(features), -1)
        return torch.cat([user.unsqueeze(1), features], dim=1)

    def _pool(self, paths: Tensor, ptr: Tensor) -> tuple[Tensor, Tensor]:
        """An aggregation without attention weighs an event's paths alike."""
        if isinstance(self.pooling, nn.PathPooling):
            return self.pooling.attend(paths, ptr)
        if not isinstance(self.pooling, Aggregation):
            return self.pooling(paths, ptr)
        event = torch.repeat_interleave(count := ptr.diff())
        pooled = self.pooling(paths, event, dim_size=len(count))
        return pooled if self.project is None else self.project(pooled), 1 / count[event]

    def _with_additions(self, state: State, batch: Batch) -> State:
        if self.completion and self.training:
            loss = self.completion.loss(self.config.completion_facts)
            state = replace(state, penalty=state.penalty + self.config.completion_weight * loss)
        if self.wait is not None:
            wait = (
                torch.full_like(batch.length, UNKNOWN).unsqueeze(1)
                if batch.wait is None
                else batch.wait
            )
            wait = wait if self.config.clock else wait.masked_fill(wait > 0, UNKNOWN)
            state = replace(state, query=self.wait(state.query, wait))
        state = replace(state, batch=batch)
        for term in self.terms.values():
            state = term.read(state)
        if self.gated is None or batch.query is None or batch.query.counts is None:
            return state
        return replace(state, reading=self.read_counts(batch.query))

    def score(self, state: State, items: Tensor | None = None) -> Tensor:
        """The sum of the terms. The first is the paper's inner product, equation 17."""
        if state.reading is None:
            return self._learned(state, items)
        return required(self.gated)(*self._gate_inputs(state, items)).unsqueeze(1)

    def score_terms(self, state: State, items: Tensor) -> dict[str, Tensor]:
        parts = {"sequence": super().score(state, items)}
        for name, term in self.terms.items():
            parts |= term.parts(name, state, items)
        if state.reading is None:
            return parts
        parts["sequence"] = parts["sequence"] - self._mean_score(state)
        learned = {name: x.expand_as(parts["sequence"])[:, 0] for name, x in parts.items()}
        gated = required(self.gated).parts(*self._gate_inputs(state, items), learned)
        return {name: part.unsqueeze(1) for name, part in gated.items()}

    def read_counts(self, query: Query) -> Reading:
        """Lets each term that reads counts read a query."""
        request = query.request(bool(self.config.clock), self.config.counting.ordered)
        return required(self.gated).read(request)

    def gates_of(self, state: State, items: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """For one history: the learned terms' gate ``[N]``, and the others' amounts ``[N, F]``."""
        if state.reading is None:
            return torch.ones_like(items, dtype=torch.float32), {}
        gated, (values, context) = required(self.gated), self._gate_inputs(state, items)
        gates = gated.gates(values, context)[0]
        amounts = {name: (gates * values[0])[:, own] for name, own in gated.columns.items()}
        return gates[:, 0] / SCALE, amounts

    def draft(self, state: State) -> Tensor:
        whole = state.reading is None or self.num_items <= WHOLE_CATALOGUE
        return self.score(state) if whole else self.centred(state)

    def refine(self, state: State, draft: Tensor, k: int) -> Tensor:
        if state.reading is None or self.num_items <= WHOLE_CATALOGUE:
            return draft
        shortlist = draft.topk(min(max(SHORTLIST, k), self.num_items), sorted=False).indices
        own = state.reading.request
        repeats = bool(draft[own.row, own.item].isfinite().any())
        found = state.reading.candidates(shortlist.cpu().numpy(), repeats)
        items = torch.from_numpy(found).to(draft.device)
        usable = (items >= 0) & draft.gather(1, items.clamp(min=0)).isfinite()
        items = torch.where(usable, items, draft.argmax(1, keepdim=True))
        learned, gated = draft.gather(1, items), required(self.gated)
        inputs = gated.inputs(state.reading, items, learned.nan_to_num(neginf=0), self.popularity)
        scores, barred = gated(*inputs), learned.isinf()
        floor = scores.amin(1, keepdim=True) - 1 - draft.amax(1, keepdim=True).nan_to_num(neginf=0)
        return draft.add_(floor).scatter_(1, items, scores.masked_fill_(barred, -torch.inf))

    def centred(self, state: State, items: Tensor | None = None) -> Tensor:
        """The sum of the learned terms, less the inner product with the mean item."""
        return self._learned(state, items) - self._mean_score(state)

    @torch.no_grad()
    def centre(self) -> None:
        """Notes the mean item, once the weights have changed."""
        trained = self.trained[: self.num_items]
        required(self.gated).centre.copy_(self.item_vectors()[trained].mean(0))

    @property
    def known_items(self) -> int:
        return self.num_items if self.gated is None else int(self.gated.known_items)

    def _learned(self, state: State, items: Tensor | None) -> Tensor:
        scores = super().score(state, items)
        for term in self.terms.values():
            scores = term.add_to(scores, state, self.every_item if items is None else items)
        return scores

    def _mean_score(self, state: State) -> Tensor:
        return self.user_vectors(state) @ required(self.gated).centre.unsqueeze(1)

    def _gate_inputs(self, state: State, items: Tensor | None) -> tuple[Tensor, Tensor]:
        learned = self.centred(state, items)[:, 0]
        own = (self.every_item if items is None else items).expand(len(learned), 1, -1)[:, 0]
        return required(self.gated).inputs(state.reading, own, learned, self.popularity)

    def prepare(self) -> None:
        super().prepare()
        for term in self.terms.values():
            term.prepare(self.every_item)


def _named_pooling(config: HSRecPaperConfig) -> torch.nn.Module:
    if config.pooling == "attention":
        return nn.PathPooling(config.path_dim)
    try:
        return aggregation_resolver(config.pooling)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"setting pooling must be attention, or one of PyG's aggregations that takes no"
            f" argument, such as mean, max or softmax, not {config.pooling!r}."
            " Pass any other as a module"
        ) from error
