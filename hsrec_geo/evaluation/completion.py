"""Filtered ranks of held-out facts, as the Open Graph Benchmark measures them."""

import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from hsrec_geo.data import Corpus, fact_types
from hsrec_geo.errors import InputError
from hsrec_geo.io import Source
from hsrec_geo.models.completion import Completion
from hsrec_geo.ranking import EXCLUDED

_BLOCK = 2**16
"""Most facts that are scored at once."""


@torch.no_grad()
def score_tails(completion: Completion, head: Tensor, kind: int, tails: Tensor) -> Tensor:
    """``[H, T]``, the score of each of `tails` for each `head`."""
    pairs = torch.cartesian_prod(head, tails).split(_BLOCK)
    scores = torch.cat(
        [completion(h, torch.full_like(h, kind), t) for h, t in (p.T for p in pairs)]
    )
    if scores.isnan().any():
        raise FloatingPointError("the model gave a fact a score that is NaN")
    return scores.view(len(head), len(tails))


def stated(triples: Tensor, head: Tensor, kind: int, tails: Tensor) -> Tensor:
    """``[H, T]``, whether each fact is among `triples` ``[3, F]``, or joins a node to itself."""
    own = triples[:, (triples[1] == kind) & torch.isin(triples[0], head)]
    held = torch.isin(head.unsqueeze(1) << 32 | tails, own[0] << 32 | own[2])
    return held | (head.unsqueeze(1) == tails)


def evaluate_completion(
    completion: Completion, held_out: Tensor, also_true: Tensor | None = None
) -> dict[str, float]:
    """The MRR and Hits@k of the tails of `held_out` ``[3, F]``: heads, kinds and tails.

    A tail competes with all that its kind has in training or in `held_out`, less those that are
    true of its head: there, or in `also_true`.
    """
    evaluator, device = _ogb_evaluator(), completion.triples.device
    parts = [
        part.to(device) for part in (completion.triples, held_out, also_true) if part is not None
    ]
    results = [
        evaluator.eval({"y_pred_pos": own, "y_pred_neg": negatives})
        for own, negatives in _logits(completion, parts[1], torch.cat(parts, dim=1))
    ]
    return {
        name.removesuffix("_list"): float(torch.cat([part[name] for part in results]).mean())
        for name in sorted(results[0], key=lambda name: (len(name), name))
    }


def evaluate_facts(
    completion: Completion, corpus: Corpus, facts: Corpus | Source
) -> dict[str, Any]:
    """How well the model predicts those of these facts that it does not hold."""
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
    numbering, skipped, triples = corpus.numbering, 0, [torch.empty(3, 0).long()]
    own = [(s, corpus.relations[name], t) for s, name, t in numbering.fact_types]
    for source, name, target in fact_types(fuller.graph):
        ends = fuller.graph[source, name, target].edge_index.numpy()
        if (named := (source, fuller.relations[name], target)) not in own:
            skipped += ends.shape[1]
            continue
        kind = own.index(named)
        head, tail = (
            torch.from_numpy(corpus.node_numbers(of, fuller.vocabularies[of].ids(end)))
            for of, end in zip((source, target), ends, strict=True)
        )
        old_head, old_tail = numbering.ends(corpus.graph, numbering.fact_types[kind])
        known = (head >= 0) & (tail >= 0)
        skipped += int((~known).sum())
        new = known & ~torch.isin(head << 32 | tail, old_head << 32 | old_tail)
        triples.append(torch.stack([head, torch.full_like(head, kind), tail])[:, new])
    return torch.cat(triples, dim=1), skipped


def _logits(
    completion: Completion, held_out: Tensor, true: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    for kind in held_out[1].unique().tolist():
        facts = held_out[:, held_out[1] == kind]
        tails = torch.cat([completion.tails(kind), facts[2]]).unique()
        for head, _, tail in facts.split(max(1, 16 * _BLOCK // len(tails)), dim=1):
            scores = score_tails(completion, head, kind, tails)
            own = scores.gather(1, torch.searchsorted(tails, tail).unsqueeze(1)).squeeze(1)
            yield own, scores.masked_fill(stated(true, head, kind, tails), EXCLUDED)


def _ogb_evaluator() -> Any:
    # With this package out of its reach, ogb does not ask the network for a newer version.
    modules: dict[str, Any] = sys.modules
    hidden = modules.setdefault("outdated", None) is None
    try:
        from ogb.linkproppred import Evaluator
    except ImportError as error:
        raise InputError("evaluating facts needs ogb: pip install ogb") from error
    finally:
        if hidden:
            del modules["outdated"]
    return Evaluator("ogbl-wikikg2")
