"""Filtered ranks of held-out facts, as the Open Graph Benchmark measures them."""

import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from hsrec_geo.errors import InputError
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
        evaluator.eval({"y_pred_pos": own, "y_pred_neg": rivals})
        for own, rivals in _contests(completion, parts[1], torch.cat(parts, dim=1))
    ]
    return {
        name.removesuffix("_list"): float(torch.cat([part[name] for part in results]).mean())
        for name in sorted(results[0], key=lambda name: (len(name), name))
    }


def _contests(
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
