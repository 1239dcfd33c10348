"""Causal self-attention."""

from collections.abc import Iterable
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.nn.inits import reset

from hsrec_geo.nn.dropout import ByteDropout
from hsrec_geo.nn.table import Table


def take_last(x: Tensor, last: Tensor | None) -> Tensor:
    """Position `last[b]` of each row of `x`, as ``[B, 1, ...]``; all of `x` if `last` is None."""
    if last is None:
        return x
    first = torch.arange(len(x), device=x.device) * x.size(1)
    return x.flatten(0, 1).index_select(0, first + last).unsqueeze(1)


def hide_future(logits: Tensor, position: Tensor | None = None) -> Tensor:
    """Masks each row's logits beyond its `position`. By default, row `l` is at position `l`."""
    column = torch.arange(logits.size(-1), device=logits.device)
    position = column.unsqueeze(1) if position is None else position
    return logits.masked_fill(column > position, -torch.inf)


def attention_entropy(weights: Tensor) -> Tensor:
    r""":math:`-\sum_j a_j \log a_j` of the rows of ``[B, H, L, L]``, as a mean of the heads.

    As a term of the loss, it concentrates attention (Yan, Yu and Yan, 2022).
    """
    return -(weights * weights.clamp(min=1e-12).log()).sum(3).mean(1)


class AttentionBlock(torch.nn.Module):
    r"""Causal self-attention, then a feed-forward layer (HSRec, equations 2 to 8).

    Each is applied as :math:`\mathbf{x} + \mathrm{dropout}(g(\mathrm{norm}(\mathbf{x})))`.

    Args:
        channels: Size of a token.
        heads: Number of attention heads.
        dropout: Dropout on the output of both layers.

    Shapes:
        - input: tokens ``[B, L, C]``; optionally a `bias` on the logits ``[H, L, L]``, which must
          then hide the future itself; optionally `last` ``[B]``, the one position to compute
        - output: ``[B, L, C]``, or ``[B, 1, C]`` with `last`
    """

    def __init__(self, channels: int, heads: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = torch.nn.LayerNorm(channels)
        self.query_key_value = torch.nn.Linear(channels, 3 * channels, bias=False)
        self.output = torch.nn.Linear(channels, channels)
        self.feed_forward = torch.nn.Sequential(
            torch.nn.LayerNorm(channels),
            torch.nn.Linear(channels, channels),
            torch.nn.ReLU(),
            torch.nn.Linear(channels, channels),
        )
        self.dropout = ByteDropout(dropout)

    def reset_parameters(self) -> None:
        for child in self.children():
            reset(child)

    def forward(self, x: Tensor, bias: Tensor | None = None, last: Tensor | None = None) -> Tensor:
        mixed = self._attend(x, bias) if last is None else self._attend_at(x, bias, last)
        return self.finish(take_last(x, last), mixed)

    def project(self, x: Tensor) -> list[Tensor]:
        """The queries, keys and values of tokens, each ``[B, H, L, C / H]``."""
        parts = self.query_key_value(self.attention_norm(x)).unflatten(2, (3, self.heads, -1))
        return [part.transpose(1, 2) for part in parts.unbind(2)]

    def finish(self, x: Tensor, mixed: Tensor) -> Tensor:
        """The block's output, from its input and from the mixture of values that each token got."""
        x = x + self.dropout(self.output(mixed))
        return x + self.dropout(self.feed_forward(x))

    def attention_weights(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        """``[B, H, L, L]``, how much each token takes from each one up to itself."""
        query, key, _ = self.project(x)
        logits = query @ key.mT * query.size(3) ** -0.5
        return (hide_future(logits) if bias is None else logits + bias).softmax(3)

    def _attend(self, x: Tensor, bias: Tensor | None) -> Tensor:
        query, key, value = self.project(x)
        mask = None if bias is None else bias.unsqueeze(0)
        mixed = F.scaled_dot_product_attention(query, key, value, mask, is_causal=bias is None)
        return mixed.transpose(1, 2).flatten(2)

    def _attend_at(self, x: Tensor, bias: Tensor | None, last: Tensor) -> Tensor:
        # With one query a row, it is cheaper to move that query into the tokens' space, and to
        # project their mixture, than to give every token a key and a value.
        x, channels = self.attention_norm(x), x.size(2)
        to_query, to_key, to_value = self.query_key_value.weight.view(3, self.heads, -1, channels)
        query = take_last(x, last).squeeze(1) @ to_query.mT @ to_key * to_key.size(1) ** -0.5
        logits = (query.unsqueeze(2) * x).sum(-1)
        logits = hide_future(logits, last.unsqueeze(1)) if bias is None else logits + bias[:, last]
        # Softmax along a short last axis is not vectorised; along the one before it, it is.
        weight = logits.mT.softmax(1).mT
        mixed = (weight.unsqueeze(-1) * x).sum(2) @ to_value.mT
        return mixed.transpose(0, 1).reshape(-1, 1, channels)


class AttentionStack(torch.nn.Module):
    """The parts of an encoder: its own `tables`, dropout on the input, the blocks and a norm."""

    def __init__(
        self, channels: int, layers: int, heads: int, dropout: float, **tables: Table | None
    ) -> None:
        super().__init__()
        self.heads = heads
        for name, table in tables.items():
            setattr(self, name, table)
        self.dropout = ByteDropout(dropout)
        self.blocks = torch.nn.ModuleList(
            AttentionBlock(channels, heads, dropout) for _ in range(layers)
        )
        self.norm = torch.nn.LayerNorm(channels)

    def reset_parameters(self) -> None:
        for child in self.children():
            reset(child)


class CausalAttention(AttentionStack):
    r"""A stack of causal attention blocks: SASRec's encoder (HSRec, equations 1 to 10).

    Rows are padded on the right, so causality alone keeps padding out of every real position.

    Args:
        channels: Size of a token.
        layers: Number of blocks.
        heads: Number of attention heads.
        dropout: Dropout on the input and in each block.
        max_length: Number of learned position embeddings. With None there are none, and the logit
            of a token :math:`d` positions back gets :math:`-s \log(1 + d)`, where the slope
            :math:`s` differs by head, between 2 and 0.

    Shapes:
        - input: tokens ``[B, L, C]``; optionally `last` ``[B]``, the one position to return
        - output: ``[B, L, C]``, or ``[B, 1, C]`` with `last`; with `return_attention_weights`, also
          a list of each block's ``[B, H, L, L]``
    """

    positions: Table | None

    def __init__(
        self,
        channels: int,
        layers: int = 2,
        heads: int = 1,
        dropout: float = 0.0,
        max_length: int | None = None,
    ) -> None:
        positions = None if max_length is None else Table(max_length, channels)
        super().__init__(channels, layers, heads, dropout, positions=positions)

    def forward(
        self, x: Tensor, last: Tensor | None = None, return_attention_weights: bool = False
    ) -> Tensor | tuple[Tensor, list[Tensor]]:
        if self.positions is None:
            bias = self._distance_bias(x)
        else:
            x, bias = x + self.positions.weight[: x.size(1)], None
        x, weights = self.dropout(x), []
        for block in cast(Iterable[AttentionBlock], self.blocks):
            if return_attention_weights:
                weights.append(block.attention_weights(x, bias))
            x = block(x, bias, last if block is self.blocks[-1] else None)
        return (self.norm(x), weights) if return_attention_weights else self.norm(x)

    def _distance_bias(self, x: Tensor) -> Tensor:
        position = torch.arange(x.size(1), device=x.device)
        distance = position.unsqueeze(1) - position
        slope = 2 - (2 * torch.arange(self.heads, device=x.device) + 1) / self.heads
        bias = -slope.view(-1, 1, 1) * distance.abs().log1p()
        return hide_future(bias).to(x.dtype)
