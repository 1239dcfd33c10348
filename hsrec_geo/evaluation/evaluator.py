"""The one evaluator."""

import logging
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from hsrec_geo.data import Corpus
from hsrec_geo.errors import InputError
from hsrec_geo.evaluation.cases import Cases
from hsrec_geo.evaluation.metrics import summarise, user_metrics
from hsrec_geo.evaluation.negatives import sample_negatives
from hsrec_geo.nn.bag import place_in_run
from hsrec_geo.ranking import EXCLUDED, Ranker, ranks

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ranks:
    """The place ``[T]`` of each target in the whole catalogue, and among the negatives."""

    full: Tensor
    sampled: Tensor


def rank_targets(ranker: Ranker, cases: Cases, negatives: Tensor | None = None) -> Ranks:
    """Ranks every target.

    Args:
        ranker: The model, with its seen filter.
        cases: The histories and their targets, on the model's device.
        negatives: ``[R, N]``, padded with -1. They compete in one list with all of a row's targets.
    """
    full, sampled = torch.empty(2, len(cases.row), dtype=torch.float64, device=cases.row.device)
    if negatives is None:
        negatives = cases.row.new_empty(len(cases), 0)
    ptr = torch.searchsorted(cases.row, torch.arange(len(cases) + 1, device=cases.row.device))

    for rows in ranker.chunks(cases.query):
        scores = ranker.scores(cases.query[rows])
        owner = torch.repeat_interleave(ptr[rows + 1] - ptr[rows])
        targets = ptr[rows][owner] + place_in_run(owner)
        own = scores[owner, cases.item[targets]]
        sampled_list = scores.gather(1, negatives[rows].clamp(min=0))
        sampled_list = sampled_list.masked_fill(negatives[rows] < 0, EXCLUDED)
        sampled_list = torch.cat([sampled_list, _side_by_side(own, owner, len(scores))], dim=1)
        for part in torch.arange(len(own), device=own.device).split(len(scores)):
            full[targets[part]] = ranks(scores, own[part], owner[part])
            sampled[targets[part]] = ranks(sampled_list, own[part], owner[part])
    return Ranks(full, sampled)


def _side_by_side(own: Tensor, owner: Tensor, rows: int) -> Tensor:
    """The scores of each row's targets, in that row."""
    column = place_in_run(owner)
    return own.new_full((rows, int(column.max()) + 1), EXCLUDED).index_put_((owner, column), own)


@dataclass(frozen=True)
class Result:
    """How a model did on some cases, target by target.

    Attributes:
        cases: The histories and their targets.
        negatives: ``[R, N]``, each case's sampled negatives, padded with -1.
        ranks: Where the model placed each target.
    """

    cases: Cases
    negatives: Tensor
    ranks: Ranks

    def by_user(self) -> dict[str, dict[str, Tensor]]:
        """Each metric ``[R]``, against `sampled` negatives and the `full` catalogue."""
        return {name: user_metrics(self.cases.row, rank) for name, rank in vars(self.ranks).items()}

    def metrics(self) -> dict[str, Any]:
        """The means over users, as values for JSON.

        Returns:
            The number of `users`, and their metrics against `sampled` negatives and the `full`
            catalogue. `filtered_targets` counts the repeats that the seen filter made into misses.
            If some targets share a step with the event before them, the same figures for the
            `tied` and the `untied` ones.
        """
        filtered = int(self.ranks.full.isinf().sum())
        if filtered:
            logger.warning(
                "%d of %d held-out items were already in their user's history. Seen items are "
                "filtered, so these count as misses; the setting filter_seen=false ranks them",
                filtered,
                len(self.cases.item),
            )
        result = self._means(slice(None)) | {"filtered_targets": filtered}
        tied = self.cases.tied[self.cases.row]
        if tied.any():
            parts = {"tied": tied, "untied": ~tied}
            result |= {name: self._means(part) for name, part in parts.items() if part.any()}
        return result

    def _means(self, targets: Tensor | slice) -> dict[str, Any]:
        row = self.cases.row[targets]
        return {
            "users": len(row.unique()),
            "sampled": summarise(row, self.ranks.sampled[targets]),
            "full": summarise(row, self.ranks.full[targets]),
        }


def rank_held_out(
    ranker: Ranker, data: Corpus, held_out: Tensor, seed: int = 0, negatives: int = 100
) -> Result:
    """Ranks the events that `held_out` marks. One seed gives every model the same negatives."""
    cases = Cases.of(data, held_out)
    if not cases:
        raise InputError("nothing is held out to evaluate on: that takes users with three steps")
    device = ranker.model.device
    drawn = sample_negatives(data.graph, cases.histories.user, negatives, seed).to(device)
    cases = cases.to(device)
    return Result(cases, drawn, rank_targets(ranker, cases, drawn))


def evaluate(
    ranker: Ranker, data: Corpus, held_out: Tensor, seed: int = 0, negatives: int = 100
) -> dict[str, Any]:
    """Measures how well the events that `held_out` marks are predicted: `Result.metrics`."""
    return rank_held_out(ranker, data, held_out, seed, negatives).metrics()
