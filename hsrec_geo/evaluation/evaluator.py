"""The one evaluator."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from hsrec_geo.counts.candidates import SHORTLIST
from hsrec_geo.errors import InputError
from hsrec_geo.evaluation.cases import Cases
from hsrec_geo.evaluation.metrics import CUTOFFS, summarise, user_metrics
from hsrec_geo.evaluation.negatives import sample_negatives
from hsrec_geo.loader import Query
from hsrec_geo.nn.bag import place_in_run
from hsrec_geo.ranking import EXCLUDED, Ranker, ranks
from hsrec_geo.transforms import Split


@dataclass(frozen=True)
class Ranks:
    """What a model made of some cases.

    Attributes:
        full: ``[T]``, the place of each target in the whole catalogue.
        sampled: ``[T]``, its place among the negatives.
        lists: ``[R, K]``, each case's best items, padded with -1.
    """

    full: Tensor
    sampled: Tensor
    lists: Tensor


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
    lists = cases.row.new_empty(len(cases), min(max(CUTOFFS), ranker.model.num_items))

    for rows in ranker.chunks(cases.query):
        owner = torch.repeat_interleave(ptr[rows + 1] - ptr[rows])
        targets = ptr[rows][owner] + place_in_run(owner)
        scoring = _retrieved if ranker.scorer.indexed else _whole
        query, drawn = cases.query[rows], negatives[rows]
        got = scoring(ranker, query, owner, cases.item[targets], drawn.clamp(min=0))
        lists[rows], full[targets] = got.lists, got.full
        others = got.negatives.masked_fill(drawn < 0, EXCLUDED)
        others = torch.cat([others, _side_by_side(got.own, owner, len(rows), EXCLUDED)], dim=1)
        sampled[targets] = _ranks(others, got.own, owner)
    return Ranks(full, sampled, lists)


class _Scored(NamedTuple):
    """The `lists` and the `full` ranks, and the scores of the targets and of the negatives."""

    lists: Tensor
    full: Tensor
    own: Tensor
    negatives: Tensor


def _whole(ranker: Ranker, query: Query, owner: Tensor, item: Tensor, drawn: Tensor) -> _Scored:
    scores = ranker.scores(query)
    (best, items), own = scores.topk(min(max(CUTOFFS), scores.size(1))), scores[owner, item]
    lists = items.masked_fill(best == EXCLUDED, -1)
    return _Scored(lists, _ranks(scores, own, owner), own, scores.gather(1, drawn))


def _retrieved(ranker: Ranker, query: Query, owner: Tensor, item: Tensor, drawn: Tensor) -> _Scored:
    """The items that are not in the list that is served all tie for the last place."""
    (items, best), size = ranker.lists(query, SHORTLIST), ranker.model.num_items
    scores = ranker.scores(query, torch.cat([drawn, _side_by_side(item, owner, len(query), 0)], 1))
    own = scores[owner, drawn.size(1) + place_in_run(owner)]
    listed = best[owner].masked_fill(items[owner] != item.unsqueeze(1), EXCLUDED).amax(1)
    full = _ranks(best, listed, owner).clamp(max=size).masked_fill(own == EXCLUDED, torch.inf)
    return _Scored(items[:, : min(max(CUTOFFS), size)], full, own, scores[:, : drawn.size(1)])


def _ranks(scores: Tensor, own: Tensor, owner: Tensor) -> Tensor:
    """`ranks`, in no more memory than the scores take."""
    parts = zip(own.split(len(scores)), owner.split(len(scores)), strict=True)
    return torch.cat([ranks(scores, *part) for part in parts])


def _side_by_side(own: Tensor, owner: Tensor, rows: int, padding: float) -> Tensor:
    """The values of each row's targets, in that row."""
    column = place_in_run(owner)
    return own.new_full((rows, int(column.max()) + 1), padding).index_put_((owner, column), own)


@dataclass(frozen=True)
class Result:
    """How a model did on some cases, target by target.

    Attributes:
        cases: The histories and their targets.
        negatives: ``[R, N]``, each case's sampled negatives, padded with -1.
        ranks: Where the model placed each target.
        num_items: Size of the catalogue.
    """

    cases: Cases
    negatives: Tensor
    ranks: Ranks
    num_items: int

    @property
    def filtered(self) -> int:
        """How many targets are repeats that the seen filter made into misses."""
        return int(self.ranks.full.isinf().sum())

    @property
    def warning(self) -> str | None:
        """What to tell of those, once for however many models share them."""
        if not self.filtered:
            return None
        return (
            f"{self.filtered:,} of {len(self.cases.item):,} held-out items were already in their"
            " user's history. Seen items are filtered, so these count as misses; the setting"
            " filter_seen=false ranks them"
        )

    def by_user(self) -> dict[str, dict[str, Tensor]]:
        """Each metric ``[R]``, against `sampled` negatives and the `full` catalogue."""
        ranks = {"full": self.ranks.full, "sampled": self.ranks.sampled}
        return {name: user_metrics(self.cases.row, rank) for name, rank in ranks.items()}

    def metrics(self) -> dict[str, Any]:
        """The means over users, as values for JSON.

        Returns:
            The number of `users`, and their metrics against `sampled` negatives and the `full`
            catalogue. `filtered_targets` counts the repeats that the seen filter made into misses.
            `full` also has `coverage`, the share of the catalogue that is in anyone's list. If
            some targets share a step with the event before them, the same metrics for the `tied`
            and the `untied` ones. If some are `repeats`, the same for those and the `new` ones.
        """
        result = self._means(slice(None))
        result["filtered_targets"] = self.filtered
        for k in CUTOFFS:
            listed = self.ranks.lists[:, :k].unique()
            result["full"][f"coverage@{k}"] = int((listed >= 0).sum()) / self.num_items
        groups = {
            ("tied", "untied"): self.cases.tied[self.cases.row],
            ("repeats", "new"): self.cases.repeats,
        }
        for names, marked in groups.items():
            parts = zip(names, (marked, ~marked), strict=True) if marked.any() else ()
            result |= {name: self._means(part) for name, part in parts if part.any()}
        return result

    def _means(self, targets: Tensor | slice) -> dict[str, Any]:
        row = self.cases.row[targets]
        return {
            "users": len(row.unique()),
            "sampled": summarise(row, self.ranks.sampled[targets]),
            "full": summarise(row, self.ranks.full[targets]),
        }


def rank_held_out(ranker: Ranker, split: Split, held_out: Tensor, negatives: int = 100) -> Result:
    """Ranks the events that `held_out` marks. One seed gives every model the same negatives."""
    model = ranker.model
    cases = Cases.of_split(split, held_out, model)
    if not cases:
        raise InputError("nothing is held out to evaluate on: that takes users with three steps")
    drawn = sample_negatives(split.data.graph, cases.histories.user, negatives, model.config.seed)
    cases, drawn = cases.to(model.device), drawn.to(model.device)
    return Result(cases, drawn, rank_targets(ranker, cases, drawn), model.num_items)


def evaluate(
    ranker: Ranker, split: Split, held_out: Tensor, negatives: int = 100
) -> dict[str, Any]:
    """Measures how well the events that `held_out` marks are predicted: `Result.metrics`."""
    return rank_held_out(ranker, split, held_out, negatives).metrics()
