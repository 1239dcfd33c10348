"""Choosing a baseline's open settings by validation NDCG@10."""

import copy
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch

from hsrec_geo.counts.tallies import LogTallies
from hsrec_geo.evaluation import Cases, user_metrics
from hsrec_geo.evaluation.cases import table_times
from hsrec_geo.models import Baseline, Config, Model
from hsrec_geo.models.config import required
from hsrec_geo.ranking import EXCLUDED, Ranker
from hsrec_geo.transforms import Split

FEWEST_USERS, MOST_USERS, SCORES = 256, 4096, 2**26
"""Bounds on the validation users, and on their scores under one choice of settings."""

ROUNDS = 2
MARGIN = 0.5
"""A value is taken only if it gains this many standard errors, so that noise moves little."""


def choose_settings(model: Baseline, asked: Config, split: Split, start: Model | None) -> Config:
    """The model's config, with the best values for the settings that `asked` leaves open.

    One setting after another moves along its grid until that does harm, and keeps the best value.

    Args:
        model: Its config is fitted, and is where the search begins.
        asked: The config before that.
        split: The validation events. Without any, nothing moves.
        start: An earlier model, whose settings the search begins from instead.
    """
    best: Any = model.config
    views = not split.data.interactions.target.all()
    names = [name for name in best.grid(views) if getattr(asked, name) is None]
    if start is not None:
        best = replace(best, **{name: getattr(start.config, name) for name in names})
    if not (names and split.valid.any()):
        return best
    grid, trial = best.grid(views), copy.copy(model)
    cases = _cases(model, split, grid["half_life"])

    @cache
    def merit(config: Config) -> np.ndarray:
        trial.config = config
        return _ndcg(Ranker(trial), cases)

    for name in names * ROUNDS:
        place, first = grid[name].index(getattr(best, name)), best
        for values in (grid[name][place + 1 :], grid[name][:place][::-1]):
            for value in values if best is first else ():
                tried = replace(best, **{name: value})
                gain = merit(tried) - merit(best)
                if gain.mean() < 0:
                    break
                if gain.mean() > MARGIN * gain.std() / len(gain) ** 0.5:
                    best = tried
    return best


def _cases(model: Baseline, split: Split, half_lives: tuple[float, ...]) -> Cases:
    """A sample of the validation cases, with counts at all these half-lives, and fewer tables."""
    size = min(MOST_USERS, max(FEWEST_USERS, SCORES // model.num_items))
    cases = Cases.of_split(split, split.valid, model).sample(size)
    query, counts = cases.query, required(cases.query.counts)
    lives = [replace(model.config, half_life=days).counting.half_lives[-1] for days in half_lives]
    query = replace(query, counts=replace(counts, logged=LogTallies(counts.log, np.array(lives))))
    if split.by_clock:
        time, history = required(query.time), query.history
        if not split.test.any():  # A list is often made well before it is used: so are half here.
            lots = torch.rand(len(time), generator=torch.Generator().manual_seed(0)) * 2 - 1
            wait = time - history.events.time[history.end - 1].clamp(min=time.min())
            time = time - (wait * lots.clamp(min=0)).long()
        query = replace(query, time=time, table_time=table_times(time, model.validation_tables))
    return replace(cases, query=query).to(model.device)


def _ndcg(ranker: Ranker, cases: Cases) -> np.ndarray:
    """``[R]``, by each case's list of ten, which costs far less than ranking a basket's items."""
    lists = cases.row.new_empty(len(cases), min(10, ranker.model.num_items))
    for rows in ranker.chunks(cases.query):
        best, items = ranker.scores(cases.query[rows]).topk(lists.size(1))
        lists[rows] = items.masked_fill(best == EXCLUDED, -1)
    found, place = (lists[cases.row] == cases.item[:, None]).max(1)
    rank = (place + 1).double().masked_fill(~found, torch.inf)
    return user_metrics(cases.row, rank)["ndcg@10"].cpu().numpy()
