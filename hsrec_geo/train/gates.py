"""Fitting the gates, on requests whose answers no count holds."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.evaluation import Cases
from hsrec_geo.loader import Query
from hsrec_geo.models import HSRec
from hsrec_geo.models.hsrec.gated import SHORTLIST, GatedTerms
from hsrec_geo.ranking import Ranker
from hsrec_geo.train.replays import replays
from hsrec_geo.transforms import Split

WIDTH, RANDOM = 96, 8
"""The items of an example, and how many of those are drawn from the whole catalogue."""

_BATCH, _STEPS, _RATE, _PRIOR_USERS = 128, 600, 0.01, 20


@dataclass(frozen=True)
class Examples:
    """``R`` requests, each with its targets and a sample of its other candidates.

    Attributes:
        values: ``[R, N, F]``.
        context: ``[R, G]``.
        chosen: ``[R, N]``, each item's weight as a target.
        offset: ``[R, N]``, the log of how many items each stands for.
        weight: ``[R]``, how often a request is drawn.
        user: ``[R]``, whose it is.
    """

    values: Tensor
    context: Tensor
    chosen: Tensor
    offset: Tensor
    weight: Tensor
    user: Tensor

    def __getitem__(self, rows: Tensor) -> "Examples":
        return Examples(*(column[rows] for column in vars(self).values()))

    @classmethod
    def join(cls, parts: list["Examples"]) -> "Examples":
        """The requests of all parts."""
        return cls(*map(torch.cat, zip(*(vars(part).values() for part in parts), strict=True)))


def fit_gates(model: HSRec, split: Split) -> GatedTerms:
    """Fits the gates of a trained model, in place, and returns their module.

    They learn from the held-back events, and from earlier ones with the learned score hidden, as
    the model has learned those.
    """
    assert model.gated is not None
    rng, ranker, found = np.random.default_rng(model.config.seed), Ranker(model), []
    for cases, unlearned in replays(split, model.config, rng):
        if parts := list(_examples(ranker, model, cases.to(model.device), unlearned, rng)):
            own = Examples.join(parts)
            found.append(replace(own, weight=own.weight * (2 if unlearned else 1)))
    if found and len((examples := Examples.join(found)).weight):
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(model.config.seed)
            _descend(model.gated.cpu(), examples, model.config.gate_decay)
    return model.gated.to(model.device)


@torch.no_grad()
def _examples(
    ranker: Ranker, model: HSRec, cases: Cases, unlearned: bool, rng: np.random.Generator
) -> Iterator[Examples]:
    assert model.gated is not None
    size, targets = model.num_items, (cases.row << 32 | cases.item).cpu().numpy()
    wanted = np.bincount(targets >> 32, minlength=len(cases))
    for rows in ranker.chunks(cases.query):
        query, number = cases.query[rows], rows.cpu().numpy()[:, None]
        reading = model.read_counts(query)
        shortlist, learned = rng.integers(size, size=(len(rows), 0)), None
        if unlearned:
            shortlist, learned = _learned(ranker, model, query)
        repeats = not (ranker.filter_seen and reading.request.target.all())
        items = rng.integers(size, size=(len(rows), RANDOM))
        items = np.hstack([items, reading.candidates(shortlist, repeats)])
        items = np.pad(items, ((0, 0), (0, max(0, WIDTH - items.shape[1]))), constant_values=-1)
        index = torch.from_numpy(items.clip(0)).to(rows.device)
        allowed = ranker.exclude_seen(torch.zeros_like(index).float(), index, query).isfinite()
        usable = (items >= 0) & allowed.cpu().numpy()
        hit = np.isin(number << 32 | items, targets) & usable
        drawn = np.arange(items.shape[1]) < RANDOM
        usable &= ~(hit & drawn)
        hit &= ~drawn

        # Every target is kept, and enough of the other candidates to fill the row.
        merit = rng.random(items.shape) + 2 * usable + 4 * hit + 8 * drawn
        kept = np.argsort(-merit, axis=1)[:, :WIDTH]
        others = (usable & ~hit).sum(1, keepdims=True)
        items, usable, hit = (np.take_along_axis(x, kept, 1) for x in (items, usable, hit))
        stands_for = others.clip(1) / (usable & ~hit).sum(1, keepdims=True).clip(1)
        offset = np.where(usable, np.log(stands_for) * ~hit, -1e4)

        # What is not usable repeats an item that is, and so gives no term more to do.
        items = np.where(usable, items, np.where(usable, items, 0).max(1, keepdims=True))
        index = torch.from_numpy(items).to(rows.device)
        scores = None if learned is None else learned(index).nan_to_num(neginf=0)
        values, context = model.gated.inputs(reading, index, scores, model.popularity)
        chosen = torch.from_numpy(hit / np.sqrt(wanted[number].clip(1))).float()
        columns = values.half().cpu(), context.cpu(), chosen, torch.from_numpy(offset).float()
        yield Examples(*columns, torch.ones(len(rows)), query.history.user.cpu())[chosen.any(1)]


def _learned(
    ranker: Ranker, model: HSRec, query: Query
) -> tuple[np.ndarray, Callable[[Tensor], Tensor]]:
    """The shortlist ``[R, K]``, and what gives the centred scores of any items ``[R, N]``."""
    if ranker.scorer.indexed:
        return ranker.shortlist(query)
    state = model.encode(query.batch(model.config.max_length))
    draft = ranker.exclude_seen(model.centred(state)[:, 0], None, query)
    shortlist = draft.topk(min(SHORTLIST, model.num_items)).indices.cpu().numpy()
    return shortlist, lambda items: draft.gather(1, items)


def _descend(gated: GatedTerms, examples: Examples, decay: float) -> None:
    """A softmax over each request's candidates.

    The fewer users there are, the harder the gates are pulled to be constant, and to their prior.
    """
    gates, count, users = gated.gates, len(examples.weight), len(examples.user.unique())
    gated.reset_parameters()
    gates.output.bias.copy_(prior := gated.prior(users))
    gates.requires_grad_(True)
    sample = examples[torch.randperm(count)[:1024]]
    mean, usual = sample.values.float().mean((0, 1)), sample.context.mean(0)
    decay *= min(max(2_000 / users, 0.2), 25.0)
    groups = [
        {"params": [x for x in gates.parameters() if x.dim() == dim], "weight_decay": strength}
        for dim, strength in ((1, 0.0), (2, decay))
    ]
    steps = min(_STEPS, 30 + math.ceil(count / 16))
    optimizer = torch.optim.AdamW(groups, _RATE * math.sqrt(400 / steps), fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
    for _ in range(steps):
        batch = examples[torch.multinomial(examples.weight, min(_BATCH, count), replacement=True)]
        values = batch.values.float()
        scores = (gates(values - mean, batch.context - usual) * values).sum(2) + batch.offset
        optimizer.zero_grad()
        loss = -(scores.log_softmax(1) * batch.chosen).sum(1).mean()
        (loss + _PRIOR_USERS / users * (gates.output.bias - prior).square().sum()).backward()
        optimizer.step()
        schedule.step()
    gates.requires_grad_(False)
    gates.from_values.bias.sub_(gates.from_values.weight @ mean + gates.from_context.weight @ usual)
