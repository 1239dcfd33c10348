"""Missing facts, under the caller's own ids."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hsrec_geo.data import Corpus, fact_types
from hsrec_geo.errors import InputError, check_count
from hsrec_geo.evaluation.completion import evaluate_completion, score_tails, stated
from hsrec_geo.io import Source
from hsrec_geo.models import HSRec
from hsrec_geo.models.completion import Completion
from hsrec_geo.models.settings import unknown
from hsrec_geo.ranking import EXCLUDED, top_k
from hsrec_geo.serving.trained import Trained


def complete(trained: Trained, head: str | int, relation: str, k: int) -> pd.DataFrame:
    """The `k` likeliest tails that the graph does not state, among that relation's known tails."""
    check_count("k", k)
    completion, corpus = _completion(trained), trained.corpus
    head, relation = str(head), str(relation)
    if relation not in corpus.relations.values():
        raise unknown("relation", relation, list(corpus.relations.values()))
    tails, scores = [], []
    for kind, (source, name, _) in enumerate(fact_types(corpus.graph)):
        node = _head(corpus, source, head).to(completion.triples.device)
        if corpus.relations[name] != relation or node < 0:
            continue
        candidates = completion.tails(kind)
        if completion.knows_nodes(node) and completion.knows_kinds(kind) and len(candidates):
            known = stated(completion.triples, node, kind, candidates)
            scores.append(
                score_tails(completion, node, kind, candidates).masked_fill(known, EXCLUDED)
            )
            tails.append(candidates)
    if not tails:
        raise InputError(
            f"{head!r} is no item or entity that can have the relation {relation!r}, as far as the"
            " model has learned. What add_items brought counts only after update"
        )
    _, rank, column, score = (part.cpu() for part in top_k(torch.cat(scores, dim=1), k))
    tail = _ids(corpus, torch.cat(tails).cpu()[column].numpy())
    columns = {"rank": rank.numpy(), "tail": tail, "score": score.double().numpy()}
    return pd.DataFrame({"head": head, "relation": relation} | columns)


def assess_facts(trained: Trained, facts: Corpus | Source) -> dict[str, Any]:
    """How well the model predicts those of these facts that it does not hold."""
    completion, corpus = _completion(trained), trained.corpus
    triples, unknowable = held_out_facts(
        corpus, facts if isinstance(facts, Corpus) else corpus.extend(kg=facts)
    )
    head, kind, tail = triples = triples.to(completion.triples.device)
    learned = completion.knows_nodes(head) & completion.knows_nodes(tail)
    learned &= completion.knows_kinds(kind)
    if not learned.any():
        raise InputError(
            "there is no fact to evaluate on: that takes facts that the model was not given,"
            " between nodes and of relations that it was trained with"
        )
    counts = {"facts": int(learned.sum()), "skipped": unknowable + int((~learned).sum())}
    return counts | evaluate_completion(completion, triples[:, learned])


def held_out_facts(corpus: Corpus, fuller: Corpus) -> tuple[Tensor, int]:
    """The heads, kinds and tails ``[3, F]`` that only `fuller` has, in the numbers of `corpus`.

    Also how many more it has, whose nodes or relation `corpus` does not know.
    """
    own = [(s, corpus.relations[name], t) for s, name, t in fact_types(corpus.graph)]
    first, skipped = {"item": 0, "entity": len(corpus.items)}, 0
    ids, triples = {"item": fuller.items, "entity": fuller.entities}, [torch.empty(3, 0).long()]
    for source, name, target in fact_types(fuller.graph):
        ends = fuller.graph[source, name, target].edge_index.numpy()
        if (named := (source, fuller.relations[name], target)) not in own:
            skipped += ends.shape[1]
            continue
        kind = own.index(named)
        head = _nodes(corpus, source, ids[source].ids(ends[0]))
        tail = _nodes(corpus, target, ids[target].ids(ends[1]))
        old_head, old_tail = corpus.graph[fact_types(corpus.graph)[kind]].edge_index
        old = (old_head + first[source]) << 32 | (old_tail + first[target])
        known = (head >= 0) & (tail >= 0)
        skipped += int((~known).sum())
        new = known & ~torch.isin(head << 32 | tail, old)
        triples.append(torch.stack([head, torch.full_like(head, kind), tail])[:, new])
    return torch.cat(triples, dim=1), skipped


def _nodes(corpus: Corpus, node_type: str, ids: np.ndarray) -> Tensor:
    """Their numbers in a `FactGraph`, or -1."""
    if node_type == "item":
        return torch.tensor(corpus.items.indices(ids))
    number = torch.tensor(corpus.entities.indices(ids))
    return torch.where(number < 0, -1, number + len(corpus.items))


def _head(corpus: Corpus, node_type: str, head: str) -> Tensor:
    """Like `_nodes`, but a linked item also goes by the id of the entity that it is."""
    node = _nodes(corpus, node_type, np.array([head]))
    row = corpus.links["entity"].index(head).as_py()
    if node < 0 and node_type == "item" and row >= 0:
        return _nodes(corpus, node_type, np.array([corpus.links["item"][row].as_py()]))
    return node


def _ids(corpus: Corpus, nodes: np.ndarray) -> np.ndarray:
    """The inverse of `_nodes`."""
    ids, is_item = np.empty(len(nodes), object), nodes < len(corpus.items)
    ids[is_item] = corpus.items.ids(nodes[is_item])
    ids[~is_item] = corpus.entities.ids(nodes[~is_item] - len(corpus.items))
    return ids


def _completion(trained: Trained) -> Completion:
    if not isinstance(trained.model, HSRec) or trained.model.completion is None:
        raise InputError(
            "this model has not learned to complete the graph: train hsrec on data with facts,"
            " with the setting completion=distmult (or transe, complex, rotate)"
        )
    return trained.model.completion
