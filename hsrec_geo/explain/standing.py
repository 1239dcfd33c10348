"""Where items stand in one user's list, or which rule keeps them out of it."""

import torch
from torch import Tensor

from hsrec_geo.explain.explanation import TENTH, Exclusion
from hsrec_geo.loader import Query
from hsrec_geo.models import State
from hsrec_geo.ranking import EXCLUDED, ranks
from hsrec_geo.serving import Trained
from hsrec_geo.serving.recommend import best_items
from hsrec_geo.serving.rules import Rules

_CHUNK = 2**14
"""Most items that are scored at once."""


class Standing:
    """The list that `recommend` serves, and after it the other items by their exact scores.

    Args:
        trained: The model.
        query: One user's request.
        state: Its encoding, unless the user is cold.
        rules: What the user may get.
        filter_seen: As for `recommend`.
        k: How long the served list is, if that is more than ten.

    Attributes:
        served: The items of that list, in order, with their scores.
    """

    def __init__(
        self,
        trained: Trained,
        query: Query,
        state: State | None,
        rules: Rules,
        filter_seen: bool | None,
        k: int,
    ) -> None:
        self.trained, self.query, self.state, self.rules = trained, query, state, rules
        self.ranker = trained.filtering(filter_seen)
        best = best_items(self.ranker, query, slice(0, 1), max(k, TENTH), rules)
        self.served: dict[int, float] = dict(
            zip(best.item.tolist(), best.score.tolist(), strict=True)
        )

    def of(self, items: list[int]) -> list[tuple[float, int | None, Exclusion | None]]:
        """Each item's score, and either its rank or why it has none."""
        found: dict[int, tuple[float, int | None, Exclusion | None]] = {
            item: (score, rank, None) for rank, (item, score) in enumerate(self.served.items(), 1)
        }
        if rest := [item for item in items if item not in found]:
            ruled = self._ruled()
            unseen = self.ranker.exclude_seen(torch.zeros_like(ruled)[None], None, self.query)[0]
            scores = ruled + unseen
            scores[list(self.served)] = EXCLUDED
            # Only a rank needs the scores of the whole catalogue.
            if (scores[rest] > EXCLUDED).any():
                (rivals,) = (scores > EXCLUDED).nonzero(as_tuple=True)
                scores[rivals] += self.exact(rivals)
            exact = self.exact(torch.tensor(rest, device=scores.device))
            exact += ruled[rest].nan_to_num(neginf=0)
            for item, score in zip(rest, exact.tolist(), strict=True):
                if scores[item] > EXCLUDED:
                    rank = len(self.served) + int(ranks(scores[None], scores[item, None]))
                    found[item] = score, rank, None
                elif unseen[item] == EXCLUDED:
                    found[item] = score, None, "seen"
                else:
                    available = self.trained.corpus.available[item]
                    found[item] = score, None, "denied" if available else "unavailable"
        return [found[item] for item in items]

    def _ruled(self) -> Tensor:
        """``[I]``, what the rules make of a score of zero."""
        model = self.trained.model
        row = torch.zeros(1, dtype=torch.long, device=model.device)
        items = self.rules.candidates(row)
        own = torch.arange(model.num_items, device=row.device) if items is None else items.flatten()
        ruled = self.rules.apply(torch.zeros(1, len(own), device=row.device), row, items)[0]
        return ruled.new_full((model.num_items,), EXCLUDED).scatter_reduce(0, own, ruled, "amax")

    def exact(self, items: Tensor) -> Tensor:
        """The scores of any items ``[N]``, under no rule."""
        ranker = self.trained.filtering(False, False)
        parts = items.split(len(items) if self.state is None else _CHUNK)
        return torch.cat([ranker.scores(self.query, part, self.state)[0] for part in parts])
