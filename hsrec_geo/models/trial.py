"""Trying a caller's own model on a tiny batch, before any time is spent on training it."""

import copy
import logging
from dataclasses import replace

import torch
from torch import Tensor

from hsrec_geo.errors import InputError
from hsrec_geo.loader import Batch
from hsrec_geo.models.base import Model

logger = logging.getLogger(__name__)


@torch.no_grad()
def size_lazy_layers(model: Model) -> None:
    """Runs the model once, if some of its layers wait for an input to learn their sizes."""
    if any(map(torch.nn.parameter.is_lazy, model.parameters())):
        model.score(model.encode(_batch(model)), torch.arange(1))


@torch.no_grad()
def try_out(model: Model) -> None:
    """Refuses a model that predicts at the wrong positions, and warns of one that reads ahead."""
    model, batch = copy.deepcopy(model), _batch(model)
    model.prepare()
    _scores(model, replace(batch, last=batch.length - 1))
    if not list(model.parameters()):
        return  # It is never trained, and only training asks for every position.
    other = batch.item.clone()
    other[:, 1:] = batch.item.flip(0)[:, 1:]
    first, changed = (_scores(model, b)[:, 0] for b in (batch, replace(batch, item=other)))
    if (first - changed).abs().max() > 1e-3 * first.abs().max():
        logger.warning(
            "the output of %s at one position depends on later events, so training shows it the"
            " answers: make it causal",
            type(model).__name__,
        )


def _batch(model: Model) -> Batch:
    """Two histories of the most frequent items, which are sure to have vectors."""
    length = min(3, model.config.max_length)
    position = torch.arange(2 * length).view(2, length)
    item = model.popularity.argsort(descending=True)[position % model.num_items]
    user, timed = torch.zeros(2, dtype=torch.int64), torch.ones(2, dtype=torch.bool)
    return Batch(user, item, position * 10**9, torch.zeros_like(item), timed, user + length)


def _scores(model: Model, batch: Batch) -> Tensor:
    name, items = type(model).__name__, batch.item.unique()
    with torch.random.fork_rng(devices=[]):
        state = model.encode(batch)
        if isinstance(state, Tensor | None):
            raise InputError(f"{name}.encode must return State(query), not {type(state).__name__}")
        scores = model.score(state, items)
    wanted = [len(batch.item), batch.item.size(1) if batch.last is None else 1, len(items)]
    if list(scores.shape) != wanted:
        raise InputError(
            f"{name} gives scores of shape {list(scores.shape)}, not {wanted} (rows, positions,"
            " items). It must predict at every position if batch.last is None, and otherwise at"
            " that one: nn.take_last(states, batch.last) does both"
        )
    return scores
