"""Missing facts, under the caller's own ids."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hsrec_geo.data import Corpus, Source, fact_types
from hsrec_geo.errors import InputError
from hsrec_geo.evaluation.completion import evaluate_completion, score_tails, stated
from hsrec_geo.models import HSRec
from hsrec_geo.models.completion import Completion
from hsrec_geo.models.settings import unknown
from hsrec_geo.ranking import EXCLUDED, top_k
from hsrec_geo.serving.recommend import check_k
from hsrec_geo.serving.trained import Trained


def complete(trained: Trained, head: str | int, relation: str, k: int) -> pd.DataFrame:
    """The `k` likeliest tails that the graph does not state, among that relation's known tails."""
    check_k(k)
    completion, corpus, head = _completion(trained), trained.corpus, str(head)
    if relation not in corpus.relations.values():
        raise unknown("relation", relation, list(corpus.relations.values()))
    ids, tails, scores = _node_ids(corpus), [], []
    for kind, (source, name, _) in enumerate(fact_types(corpus.graph)):
        node = _nodes(corpus, source, np.array([head])).to(completion.triples.device)
        if corpus.relations[name] == relation and node >= 0:
            tails.append(completion.tails(kind))
            known = stated(completion.triples, node, kind, tails[-1])
            scores.append(
                score_tails(completion, node, kind, tails[-1]).masked_fill(known, EXCLUDED)
            )
    if not tails:
        raise InputError(f"{head!r} is no item or entity that can have the relation {relation!r}")
    _, rank, column, score = (part.cpu() for part in top_k(torch.cat(scores, dim=1), k))
    tail = ids[torch.cat(tails).cpu()[column].numpy()]
    columns = {"rank": rank.numpy(), "tail": tail, "score": score.double().numpy()}
    return pd.DataFrame({"head": head, "relation": relation} | columns)


def assess_facts(trained: Trained, facts: Corpus | Source) -> dict[str, Any]:
    """How well the model predicts those of these facts that it does not hold."""
    completion, corpus = _completion(trained), trained.corpus
    triples, unknowable = held_out_facts(
        corpus, facts if isinstance(facts, Corpus) else corpus.extend(kg=facts)
    )
    if not triples.size(1):
        raise InputError(
            "there is no fact to evaluate on: that takes facts that the model was not given,"
            " between nodes and of relations that it knows"
        )
    counts = {"facts": triples.size(1), "skipped": unknowable}
    return counts | evaluate_completion(completion, triples)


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


def _node_ids(corpus: Corpus) -> np.ndarray:
    return np.concatenate([corpus.items.ids(), corpus.entities.ids()])


def _completion(trained: Trained) -> Completion:
    if not isinstance(trained.model, HSRec) or trained.model.completion is None:
        raise InputError(
            "this model has not learned to complete the graph: train hsrec on data with facts,"
            " with the setting completion=distmult (or transe, complex, rotate)"
        )
    return trained.model.completion
