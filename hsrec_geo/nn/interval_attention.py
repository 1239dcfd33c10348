"""Self-attention that knows the time between any two events."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor

from hsrec_geo.nn.attention import AttentionBlock, AttentionStack, hide_future, take_last
from hsrec_geo.nn.table import Table


def intervals(time: Tensor, timed: Tensor, limit: int) -> Tensor:
    """``[B, L, L]``, how long before each event the others were, as whole numbers up to `limit`.

    The unit is the smallest gap above zero up to that event: a later one would tell of the future.
    Rows that are not `timed` get ``limit + 1`` throughout.
    """
    gap = time.diff(prepend=time[:, :1])
    unit = gap.masked_fill(gap <= 0, torch.iinfo(gap.dtype).max).cummin(1).values
    span = (time.unsqueeze(2) - time.unsqueeze(1)).div(unit.unsqueeze(2), rounding_mode="trunc")
    return span.clamp(0, limit).masked_fill(~timed.view(-1, 1, 1), limit + 1)


class IntervalAttention(AttentionStack):
    r"""TiSASRec's encoder (Li, Wang and McAuley, 2020).

    .. math:: \mathbf{z}_i = \sum_{j \le i} \mathrm{softmax}_j \left(
        \mathbf{q}_i^\top (\mathbf{k}_j + \mathbf{p}^K_j + \mathbf{r}^K_{ij}) / \sqrt{C / H} \right)
        (\mathbf{v}_j + \mathbf{p}^V_j + \mathbf{r}^V_{ij})

    No pair of events ever gets a vector. Each query is multiplied with the few interval keys, and
    its weights are summed by interval before they meet the interval values.

    Args:
        channels: Size of a token.
        max_length: Number of positions.
        max_interval: The longest of the `intervals` that is told apart.
        layers: Number of blocks.
        heads: Number of attention heads.
        dropout: Dropout on the input and in each block.

    Shapes:
        - input: tokens ``[B, L, C]``, int64 times ``[B, L]``, whether each row's times are real
          ``[B]``; optionally `last` ``[B]``, the one position to return
        - output: ``[B, L, C]``, or ``[B, 1, C]`` with `last`; with `return_attention_weights`, also
          a list of each block's ``[B, H, L, L]``
    """

    positions: Table
    intervals: Table

    def __init__(
        self,
        channels: int,
        max_length: int,
        max_interval: int = 256,
        layers: int = 2,
        heads: int = 1,
        dropout: float = 0.0,
    ) -> None:
        positions, intervals = (
            Table(rows, 2 * channels) for rows in (max_length, max_interval + 2)
        )
        super().__init__(channels, layers, heads, dropout, positions=positions, intervals=intervals)
        self.max_interval = max_interval

    def forward(
        self,
        x: Tensor,
        time: Tensor,
        timed: Tensor,
        last: Tensor | None = None,
        return_attention_weights: bool = False,
    ) -> Tensor | tuple[Tensor, list[Tensor]]:
        interval = intervals(time, timed, self.max_interval)
        interval = interval.unsqueeze(1).expand(-1, self.heads, -1, -1)
        position_key, position_value = self._by_head(self.positions.weight[: x.size(1)])
        interval_key, interval_value = self._by_head(self.intervals.weight)

        x, weights = self.dropout(x), []
        for block in cast(Iterable[AttentionBlock], self.blocks):
            query, key, value = block.project(x)
            query = query * query.size(3) ** -0.5
            by_interval = query @ interval_key.mT
            logits = query @ (key + position_key).mT + by_interval.gather(3, interval)
            weight = hide_future(logits).softmax(3)
            share = torch.zeros_like(by_interval).scatter_add_(3, interval, weight)
            mixed = weight @ (value + position_value) + share @ interval_value
            x = block.finish(x, mixed.transpose(1, 2).flatten(2))
            weights.append(weight)
        x = self.norm(take_last(x, last))
        return (x, weights) if return_attention_weights else x

    def _by_head(self, table: Tensor) -> tuple[Tensor, ...]:
        """The key and the value half of ``[N, 2 * C]``, each ``[H, N, C / H]``."""
        return table.unflatten(1, (2, self.heads, -1)).permute(1, 2, 0, 3).unbind()
