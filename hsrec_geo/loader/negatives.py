"""Negatives for training."""

import torch
from torch import Tensor

from hsrec_geo.loader.histories import Histories
from hsrec_geo.nn.shapes import shapes_are_fixed


class NegativeSampler:
    """Draws negatives among the items that have training events, from the global generator.

    Any other item stays out of the loss: to push it down would teach that new items are unwanted.

    Args:
        histories: The training histories, one for each user.
        num_items: Size of the catalogue.
    """

    def __init__(self, histories: Histories, num_items: int) -> None:
        self.num_items = num_items
        counts = histories.events.item.bincount(minlength=num_items)
        self.items = counts.nonzero().squeeze(1)
        weight = counts[self.items].double().sqrt()
        self.probability = weight / weight.sum()
        self.cumulative = self.probability.cumsum(0)
        user, item = histories.seen()
        self.pairs = (user * num_items + item).unique()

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
