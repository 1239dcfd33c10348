"""The denominator of a softmax over shared negatives, in few passes over a CPU's memory.

The scores lie as ``[N, B, L]``, so that what one history adds to one item is a row.
"""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from hsrec_geo.models import State, VectorModel
from hsrec_geo.nn import PathProfile
from hsrec_geo.nn.shapes import locate
from hsrec_geo.ranking.layers import item_keys
from hsrec_geo.ranking.postings import Postings

BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
"""Whether the processor multiplies bfloat16 itself. Where it is emulated, it is slower."""

FEWEST_SCORES = 2**19
"""Fewer do not repay the preparation."""

_LOG2_E, _HIDDEN = math.log2(math.e), -1e30


def log_denominator(
    model: VectorModel,
    state: State,
    items: Tensor,
    log_weight: Tensor,
    target: Tensor,
    first_seen: Tensor | None,
) -> Tensor:
    """``[B, L]``, the `logsumexp` of ``model.score(state, items) + log_weight``, less some items.

    Args:
        model: One whose score `is_inner_product`.
        state: What it has read.
        items: ``[N]``, all distinct.
        log_weight: ``[N]``.
        target: ``[B, L]``, an item that is left out at each position.
        first_seen: As `Lesson.first_seen` gives it, if seen items are left out too.
    """
    users, vectors, sparse = model.user_vectors(state), model.item_vectors(items), None
    vectors = vectors + F.pad(log_weight.unsqueeze(1), (vectors.size(1) - 1, 0))
    if state.profile is not None:
        own, theirs, sparse = _factors(state.profile, item_keys(model, items))
        users, vectors = torch.cat([users, own], dim=2), torch.cat([vectors, theirs], dim=1)
    column = locate(target.flatten(), items, model.num_items)
    return _LogSumExp.apply(users, vectors, sparse, column, first_seen)


def _factors(profile: PathProfile, keys: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The hubs as channels of the users ``[B, L, H]`` and items, and the other keys' scores."""
    rows, size, held = profile.num_rows, len(keys), keys.flatten()
    theirs, own = (locate(x, held, profile.num_keys).numpy() for x in (keys, profile.key))
    postings, row = Postings(theirs, np.arange(size)), profile.row.numpy()
    entry, item = postings.holders(own)
    sparse = _RowSums.apply(profile.value, entry, item * rows + row.take(entry), size * rows)
    column = postings.column(own)
    entry = np.flatnonzero(column < postings.hubs)
    cell = (row * postings.hubs + column).take(entry)
    hubs = _RowSums.apply(profile.value, entry, cell, rows * postings.hubs)
    marks = torch.from_numpy(postings.dense(theirs)).to(hubs.dtype)
    return hubs.unflatten(0, (rows, postings.hubs)).mT, marks, sparse


class _RowSums(torch.autograd.Function):
    """Adds each row `source`, which come in order, to the row `target` of `size` new ones."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, source: Any, target: Any, size: int) -> Tensor:
        ctx.inverse = target, source, len(rows)
        pairs = np.sort(target << 32 | source)
        return _bags(rows, pairs & 0xFFFFFFFF, pairs >> 32, size)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return _bags(gradients[0], *ctx.inverse), None, None, None


def _bags(rows: Tensor, index: np.ndarray, bag: np.ndarray, size: int) -> Tensor:
    ptr = torch.from_numpy(np.bincount(bag + 1, minlength=size + 1)).cumsum(0)
    table = rows.detach().contiguous()
    return F.embedding_bag(
        torch.from_numpy(index), table, ptr, mode="sum", include_last_offset=True
    )


class _LogSumExp(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        users: Tensor,
        items: Tensor,
        sparse: Tensor | None,
        column: Tensor,
        first_seen: Tensor | None,
    ) -> Tensor:
        (rows, width, _), size = users.shape, len(items)
        left, right = _rounded(items, 32), _rounded(users.flatten(0, 1), 128)
        scores = (left @ right.T)[:size, : rows * width].to(users.dtype)
        if sparse is not None:
            scores += sparse.view_as(scores)

        query = (column >= 0).nonzero()[:, 0]
        scores[column[query], query] = _HIDDEN
        if first_seen is not None:
            row, item = (first_seen <= width).nonzero(as_tuple=True)
            seen = torch.arange(width + 1).unsqueeze(1) <= torch.arange(1, width + 1)
            cell, by_cell = item * rows + row, scores.view(-1, width)
            hidden = (seen * _HIDDEN).index_select(0, first_seen[row, item])
            by_cell.index_copy_(0, cell, by_cell.index_select(0, cell) + hidden)

        # `exp2` is four times as fast as `exp`.
        best = scores.amax(0)
        total = scores.sub_(best).mul_(_LOG2_E).exp2_().sum(0)
        ctx.save_for_backward(left, right, total)
        ctx.shares, ctx.width = scores, width
        return (best + total.log()).view(rows, width)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (left, right, total), (gradient,) = ctx.saved_tensors, gradients
        own = vars(ctx).pop("shares").mul_(gradient.flatten() / total)
        (size, queries), rounded = own.shape, _rounded(own, 32, 128)
        for_users = (left.T @ rounded).T[:queries].unflatten(0, gradient.shape).to(own.dtype)
        for_sparse = own.view(-1, ctx.width) if ctx.needs_input_grad[2] else None
        return for_users, (rounded @ right)[:size].to(own.dtype), for_sparse, None, None


def _rounded(matrix: Tensor, rows: int, columns: int = 1) -> Tensor:
    """In bfloat16, if the processor has that, with zeros up to multiples of those sizes.

    oneDNN compiles a kernel for each new shape, which takes longer than it runs.
    """
    if not BFLOAT16:
        return matrix
    height, width = matrix.shape
    shape = height + -height % rows, width + -width % columns
    padded = matrix.new_empty(shape, dtype=torch.bfloat16)
    padded[:height, :width], padded[height:], padded[:, width:] = matrix, 0, 0
    return padded
