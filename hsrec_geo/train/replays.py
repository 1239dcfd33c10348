"""Requests replayed from a log, each against counts that end before its answer."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.counts import Counts
from hsrec_geo.data import Interactions
from hsrec_geo.evaluation import Cases
from hsrec_geo.evaluation.cases import split_counts, table_times
from hsrec_geo.loader import Histories, Query
from hsrec_geo.models import Config
from hsrec_geo.transforms import Split

MOST_REQUESTS = 12_000
_CART_SHARE, _STRANGER_SHARE, _UNTIMED_SHARE = 0.25, 0.3, 0.05


def replays(split: Split, config: Config, rng: np.random.Generator) -> Iterator[tuple[Cases, bool]]:
    """Yields requests for the held-back baskets, then for earlier ones. True marks the first."""
    events, known = split.data.interactions, split.before_test
    unit = events.step if split.whole_steps else torch.arange(len(events))
    opens = (unit.diff(prepend=unit[:1]) > 0) & (events.user.diff(prepend=events.user[:1]) == 0)
    opens &= torch.isin(unit, unit[events.target])
    if split.by_clock:
        held_back, counts = known & ~split.train, split_counts(split.data, known, config)
        times = events.time[split.train]
        past = split.train & (events.time >= times.kthvalue(1 + len(times) * 4 // 10).values)
        groups = [(held_back, counts), (past, counts)]
    else:
        held_back, past = (
            torch.isin(unit, unit[split.valid]),
            _last_units(events, unit, split.train, rng),
        )
        masks = (held_back, split.train), (past, split.train & ~past)
        groups = [(asked, split_counts(split.data, counted, config)) for asked, counted in masks]
    for (asked, counts), unlearned in zip(groups, (True, False), strict=True):
        first = (opens & asked).nonzero()[:, 0]
        if len(first):
            first = first[rng.permutation(len(first))[:MOST_REQUESTS]]
            yield _cases(split, config, unit, first, counts, rng), unlearned


def _last_units(
    events: Interactions, unit: Tensor, train: Tensor, rng: np.random.Generator
) -> Tensor:
    """Marks the last few training baskets of most users: one, or up to a fifth of them."""
    user, own = events.user[train], unit[train]
    first, last = (
        own[torch.searchsorted(user, user)],
        own[torch.searchsorted(user, user, right=True) - 1],
    )
    count = ((last - first) // 5).clamp(1, max(1, MOST_REQUESTS // len(user.unique_consecutive())))
    chosen = torch.from_numpy(rng.random(int(user[-1]) + 1) < 0.7)[user]
    return torch.zeros_like(train).masked_scatter_(
        train, chosen & (own > last - count) & (own > first)
    )


def _cases(
    split: Split,
    config: Config,
    unit: Tensor,
    first: Tensor,
    counts: Counts,
    rng: np.random.Generator,
) -> Cases:
    """Asks for the baskets that begin at the events `first`, or for the rest of some of them."""
    data, events = split.data, split.data.interactions
    stop = torch.searchsorted(unit, unit[first], right=True)

    def chance(share: float) -> Tensor:
        return torch.from_numpy(rng.random(len(first)) < share)

    mixed = torch.from_numpy(rng.permutation(len(events)))
    everyone = Histories.from_graph(data.graph, data.timed)
    shuffled = everyone.events[mixed[unit[mixed].argsort(stable=True)]]
    history = replace(everyone[events.user[first]], events=shuffled)
    cart = torch.from_numpy(rng.geometric(0.3, len(first))).minimum(stop - first - 1) * chance(
        _CART_SHARE
    )
    stranger, untimed = (cart > 0) & chance(_STRANGER_SHARE), chance(_UNTIMED_SHARE)
    start = torch.where(stranger, first, history.start)
    history = replace(history, start=start, end=first + cart, timed=history.timed & ~untimed)

    time = None
    if split.by_clock or config.clock:
        # Half of the requests come when the user acts, and half at any time since they last did.
        time, wait = events.time[first] - 1, events.time[first] - events.time[first - 1]
        wait = wait.minimum(time - time.min()) if split.by_clock else torch.zeros_like(wait)
        time = time - (wait * torch.from_numpy(rng.random(len(first)) * 2 - 1).clamp(0)).long() * (
            cart == 0
        )
    query = Query(history, time=time, cart=cart, counts=counts, table_time=table_times(time))
    row, index = replace(history, start=first + cart, end=stop).entries()
    pair = (row * len(data.items) + shuffled.item[index])[shuffled.target[index]].unique()
    return Cases(query, pair // len(data.items), pair % len(data.items))
