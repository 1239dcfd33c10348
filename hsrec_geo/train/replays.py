"""Requests replayed from a log, each against counts that end before its answer."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.counts import Counts
from hsrec_geo.data import Interactions
from hsrec_geo.evaluation import Cases
from hsrec_geo.evaluation.cases import TABLES, table_times
from hsrec_geo.loader import Histories, Query
from hsrec_geo.models import Config
from hsrec_geo.train.sharded import holdings_of
from hsrec_geo.transforms import Split

MOST_REQUESTS = 16_000
HORIZON = 0.1
_CART_SHARE, _STRANGER_SHARE, _UNTIMED_SHARE = 0.35, 0.5, 0.05


def replays(split: Split, config: Config, rng: np.random.Generator) -> Iterator[tuple[Cases, bool]]:
    """Yields requests for the held-back baskets, then for earlier ones. True marks the first."""
    events, known = split.data.interactions, split.before_test
    counts_of = partial(holdings_of(split).counts, config=config)
    unit = events.step if split.whole_steps else torch.arange(len(events))
    opens = (unit.diff(prepend=unit[:1]) > 0) & (events.user.diff(prepend=events.user[:1]) == 0)
    opens &= torch.isin(unit, unit[events.target])
    if split.in_order:
        held_back, counts = known & ~split.train, counts_of(known)
        times = events.time[split.train]
        past = split.train & (events.time >= times.kthvalue(1 + len(times) * 4 // 10).values)
        groups = [(held_back, counts), (past, counts)]
    else:
        held_back, past = (
            torch.isin(unit, unit[split.valid]),
            _last_units(events, unit, split.train, rng),
        )
        masks = (held_back, split.train), (past, split.train & ~past)
        groups = [(asked, counts_of(counted)) for asked, counted in masks]
    for (asked, counts), unlearned in zip(groups, (True, False), strict=True):
        first, time = _some((opens & asked).nonzero()[:, 0], rng), None
        if len(first) and (split.in_order or config.clock):
            time = events.time[first] - 1
        if time is not None and split.by_clock:
            later, cut = _after_cuts(events, opens & known, asked, known)
            half, other = MOST_REQUESTS // 2, _some(torch.arange(len(later)), rng)
            first = torch.cat([first[:half], later[other[:half]]])
            time = torch.cat([time[:half], cut[other[:half]]])
        if len(first):
            yield _cases(split, unit, first, time, counts, rng), unlearned


def _some(index: Tensor, rng: np.random.Generator) -> Tensor:
    return index[rng.permutation(len(index))[:MOST_REQUESTS]]


def _after_cuts(
    events: Interactions, opens: Tensor, period: Tensor, known: Tensor
) -> tuple[Tensor, Tensor]:
    """At several times in a period, each user's next basket, if it comes soon enough."""
    times, first = events.time[known].sort().values, opens.nonzero()[:, 0]
    start, stop = torch.searchsorted(times, torch.stack(events.time[period].aminmax()))
    place = (start + (stop - start) * torch.arange(TABLES) // TABLES - 1).clamp(min=0)
    cuts, limits = (
        times[place],
        times[(place + int(len(times) * HORIZON)).clamp(max=len(times) - 1)],
    )
    before, time = events.time[first - 1], events.time[first]
    cut, index = (
        ((before <= cuts[:, None]) & (cuts[:, None] < time) & (time <= limits[:, None])).nonzero().T
    )
    return first[index], cuts[cut]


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
    unit: Tensor,
    first: Tensor,
    time: Tensor | None,
    counts: Counts,
    rng: np.random.Generator,
) -> Cases:
    """Asks for the baskets that begin at the events `first`, or for the rest of some of them."""
    data, events = split.data, split.data.interactions
    stop = torch.searchsorted(unit, unit[first], right=True)

    def chance(share: float) -> Tensor:
        return torch.from_numpy(rng.random(len(first)) < share)

    # Only the events of these users are copied, and `first` and `stop` move with them.
    users, row = events.user[first].unique(return_inverse=True)
    whole = Histories.from_graph(data.graph, data.timed)[users]
    own, index = whole.compact(), whole.entries()[1]
    mixed, moved = torch.from_numpy(rng.permutation(len(index))), (own.start - whole.start)[row]
    shuffled = own.events[mixed[unit[index[mixed]].argsort(stable=True)]]
    history, first, stop = replace(own[row], events=shuffled), first + moved, stop + moved
    cart = torch.from_numpy(rng.geometric(0.3, len(first))).minimum(stop - first - 1) * chance(
        _CART_SHARE
    )
    stranger, untimed = (cart > 0) & chance(_STRANGER_SHARE), chance(_UNTIMED_SHARE)
    start = torch.where(stranger, first, history.start)
    history = replace(history, start=start, end=first + cart, timed=history.timed & ~untimed)

    query = Query(history, time=time, cart=cart, counts=counts, table_time=table_times(time))
    row, index = replace(history, start=first + cart, end=stop).entries()
    pair = (row * len(data.items) + shuffled.item[index])[shuffled.target[index]].unique()
    return Cases(query, pair // len(data.items), pair % len(data.items))
