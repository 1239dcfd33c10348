"""Which models are compared, and which settings go to each."""

from collections.abc import Mapping, Sequence
from typing import Any

from hsrec_geo.errors import InputError, unknown
from hsrec_geo.loader import Histories, Statistics
from hsrec_geo.models import MODELS, Baseline, Config, EASEConfig, Popular
from hsrec_geo.study.runs import setting_names
from hsrec_geo.transforms import Split

SUBJECT = "hsrec"
"""The model that the baselines are set against."""

MOST_USERS = 200_000
"""Beyond so many, to compare each user with all others is no longer cheap."""


def is_baseline(name: str) -> bool:
    """Whether a model is one of ours that learn no weights."""
    return name in MODELS and issubclass(MODELS[name][0], Baseline | Popular)


def suitable_baselines(split: Split) -> list[str]:
    """The baselines that could be the best on such training events, and that stay cheap."""
    data, events = split.data, split.data.interactions.select(split.train.numpy())
    statistics = Statistics.of(Histories.from_graph(data.graph, data.timed, split.train))
    repeats = not Config().fitted(statistics).filter_seen or not events.target.all()
    baskets, length = len(events) >= 1.5 * len(events.step.unique()), statistics.mean_length
    head = events.item.bincount().sort(descending=True).values[: EASEConfig.max_items]
    suits = {
        "popular": not data.timed,
        "trending": data.timed,
        "frequency": repeats,
        "itemknn": True,
        "ease": 2 * head.sum() >= len(events),
        "transitions": True,
        "tifuknn": (repeats or baskets or length >= 4) and len(data.users) <= MOST_USERS,
        "sknn": baskets or length <= 50,
    }
    return [name for name, suited in suits.items() if suited]


def line_up(names: Sequence[str], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each model's settings: those of `settings` that it has, and its own as ``MODEL.KEY``."""
    if not names:
        raise InputError("there is no model to compare: name some, such as hsrec and sasrec")
    known = {name: setting_names(name) for name in names}
    if len(known) < len(names):
        raise InputError(f"the model {max(names, key=names.count)} is named twice: name it once")

    lineup: dict[str, dict[str, Any]] = {name: {} for name in names}
    # A model's own settings come last, so they win over the shared ones.
    for key in sorted(settings, key=lambda key: "." in key):
        for name in _addressees(key, known):
            lineup[name][key.rpartition(".")[2]] = settings[key]
    return lineup


def _addressees(key: str, known: Mapping[str, list[str]]) -> list[str]:
    name, dot, setting = key.rpartition(".")
    if not dot:
        if owners := [name for name, own in known.items() if key in own]:
            return owners
        raise unknown("setting", key, sorted(set().union(*known.values())))
    if name not in known:
        raise InputError(f"setting {key} is for none of the models compared: {', '.join(known)}")
    if setting == "seed":
        raise InputError(f"setting {key} would give that model other negatives: set seed for all")
    return [name]
