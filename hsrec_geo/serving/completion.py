"""Missing facts, under the caller's own ids."""

import pandas as pd
import torch
from torch import Tensor

from hsrec_geo.data import Corpus, fact_types
from hsrec_geo.errors import InputError, check_count, unknown
from hsrec_geo.evaluation.completion import score_tails, stated
from hsrec_geo.models import HSRec
from hsrec_geo.models.completion import Completion
from hsrec_geo.ranking import EXCLUDED, top_k
from hsrec_geo.serving.trained import Trained


def complete(trained: Trained, head: str | int, relation: str, k: int) -> pd.DataFrame:
    """The `k` likeliest tails that the graph does not state, among that relation's known tails."""
    check_count("k", k)
    completion, corpus = completion_of(trained), trained.corpus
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
    tail = corpus.node_ids(torch.cat(tails).cpu()[column].numpy()).to_numpy(zero_copy_only=False)
    columns = {"rank": rank.numpy(), "tail": tail, "score": score.double().numpy()}
    return pd.DataFrame({"head": head, "relation": relation} | columns)


def _head(corpus: Corpus, node_type: str, head: str) -> Tensor:
    """The node of an id, or -1. A linked item also goes by the id of the entity that it is."""
    node = corpus.node_numbers(node_type, [head])
    row = corpus.links["entity"].index(head).as_py()
    if node < 0 and node_type == "item" and row >= 0:
        node = corpus.node_numbers(node_type, [corpus.links["item"][row].as_py()])
    return torch.from_numpy(node)


def completion_of(trained: Trained) -> Completion:
    """The model's scorer of facts."""
    if not isinstance(trained.model, HSRec) or trained.model.completion is None:
        raise InputError(
            "this model has not learned to complete the graph: train hsrec on data with facts,"
            " with the setting completion=distmult (or transe, complex, rotate)"
        )
    return trained.model.completion
