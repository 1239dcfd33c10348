"""Negatives for training."""

import torch
from torch import Tensor

from hsrec_geo.loader.histories import Histories
from hsrec_geo.nn.shapes import shapes_are_fixed


class NegativeSampler:
    """Draws negatives among the items that have training events, from the global generator.

    Any other item stays out of the loss: to push it down would teach that new items are unwanted.

    Args:
        histories: The training histories, one for each user. With `counts`, the blocks of those
            that `chose` is asked about.
        num_items: Size of the catalogue.
        counts: ``[I]``, each item's training events. By default, those of `histories`.
    """

    def __init__(
        self, histories: Histories | list[Histories], num_items: int, counts: Tensor | None = None
    ) -> None:
        self.num_items = num_items
        blocks = histories if isinstance(histories, list) else [histories]
        if counts is None:
            counts = torch.cat([block.events.item for block in blocks]).bincount(None, num_items)
        self.items = counts.nonzero().squeeze(1)
        weight = counts[self.items].double().sqrt()
        self.probability = weight / weight.sum()
        self.cumulative = self.probability.cumsum(0)
        seen = ((block.user, *block.seen()) for block in blocks)
        pairs = (user[row] * num_items + item for user, row, item in seen)
        self.pairs = torch.cat([self.items[:0], *pairs]).unique()

    def uniform(self, *shape: int) -> Tensor:
        """Independent draws, each item as likely as any other."""
        return self.items[torch.randint(len(self.items), shape, device=self.items.device)]

    def shared(self, draws: int) -> tuple[Tensor, Tensor]:
        """Distinct items for a whole batch, and the log of how many items each stands for.

        Items are drawn by the square root of their popularity, once from each of `draws` equal
        slices of that distribution. Weighted, a sum over them estimates the sum over all items
        without bias. Under `fixed_shapes`, an item that is drawn twice is listed twice.
        """
        slices = torch.arange(draws, dtype=torch.float64, device=self.items.device)
        points = (slices + torch.rand_like(slices)) / draws
        drawn = torch.searchsorted(self.cumulative, points).clamp(max=len(self.items) - 1)
        times = 1
        if not shapes_are_fixed():
            drawn, times = drawn.unique_consecutive(return_counts=True)
        return self.items[drawn], (times / (draws * self.probability[drawn])).log().float()

    def chose(self, user: Tensor, item: Tensor) -> Tensor:
        """Whether each user has each item anywhere in their training history."""
        pair = user * self.num_items + item
        place = torch.searchsorted(self.pairs, pair).clamp(max=len(self.pairs) - 1)
        return self.pairs[place] == pair
