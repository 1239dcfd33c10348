"""The next basket, visit and click on real logs, against the cheap baselines.

Each model is fitted on what came before one cut, with no setting, and asked once for each user.

    python -m benchmarks.accuracy.jobs --data DIR [--task NAME ...] [--only PIECE ...]
    python -m benchmarks.accuracy.jobs --data DIR --task ta-feng --try gate_decay=2

`--try` is for choosing settings: it cuts again within the past, and keeps nothing.
"""

import argparse
import copy
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array

from benchmarks.accuracy.tasks import TASKS, Task, measure
from benchmarks.records import record_missing
from hsrec_geo import Recommender
from hsrec_geo.models import Domain, build
from hsrec_geo.models.hsrec.gated import COUNT_TERMS
from hsrec_geo.train.fit import fit_weights
from hsrec_geo.train.gates import fit_gates
from hsrec_geo.transforms.splits import latest

BASELINES = ("trending", "frequency", "itemknn", "ease", "transitions", "tifuknn", "sknn")
CART = 3
NO_COUNTS = dict.fromkeys(COUNT_TERMS, False)


def timed(task: Task, name: str, **settings: Any) -> tuple[Recommender, dict[str, Any]]:
    """A fitted model, and its metrics."""
    started = time.process_time()
    model = Recommender(name, **settings).fit(task.data)
    seconds = time.process_time() - started
    return model, measure(model.recommend(list(task.truth)), task.truth) | {"seconds": seconds}


def default(task: Task) -> dict[str, Any]:
    """`hsrec`, and how well it completes carts where there are baskets."""
    model, result = timed(task, "hsrec")
    return result | {"epochs": len(model.outcome.epochs), "carts": carts(model, task)}


def baselines(task: Task) -> dict[str, Any]:
    """Each of them, with the settings that it chooses on its own validation events."""
    return {"models": {name: timed(task, name)[1] for name in BASELINES}}


def controls(task: Task) -> dict[str, Any]:
    """One set of weights, with gates that are fitted anew without each term."""
    whole, _ = timed(task, "hsrec", **NO_COUNTS)
    final, data = whole.trained.snapshot(), task.data
    split = latest(data, torch.ones_like(data.interactions.target))
    first, _ = fit_weights(final.spec, final.model.config, split, None, None, False)

    def variant(without: str | None) -> dict[str, float]:
        config = replace(first.config, **{name: name != without for name in COUNT_TERMS})
        models = [build("hsrec", config, Domain.of(data, mask)) for mask in (split.train, None)]
        for model, source in zip(models, (first, final.model), strict=True):
            model.load_state_dict(source.state_dict(), strict=False)
            for weight in model.parameters() if without == "sequence" else ():
                weight.data.zero_()
            model.centre()
        models[1].gated.gates = fit_gates(models[0], split).gates
        served = copy.copy(whole)._accept(replace(final, model=models[1]))
        return measure(served.recommend(list(task.truth)), task.truth)

    found = {name or "nothing": variant(name) for name in (None, "sequence", *COUNT_TERMS)}
    return {"without": found | {"counts": measure(whole.recommend(list(task.truth)), task.truth)}}


def retrained(task: Task) -> dict[str, Any]:
    """The controls that change the weights, where the data has what they take away."""
    changes = {"baskets": {"baskets": False}}
    if len(task.data.facts):
        changes["facts"] = {"candidate_paths": False}
    return {"without": {name: timed(task, "hsrec", **own)[1] for name, own in changes.items()}}


def carts(model: Recommender, task: Task) -> dict[str, Any]:
    """Given three random items of each larger basket, the rest: by the model, and by cosine."""
    rng, items = np.random.default_rng(0), task.data.items
    known = {u: sorted(x for x in own if x in items) for u, own in task.truth.items()}
    given = {u: list(rng.permutation(own)[:CART]) for u, own in known.items() if len(own) > CART}
    if len(given) < len(task.truth) / 2:
        return {}
    rest = {user: task.truth[user] - set(cart) for user, cart in given.items()}
    strangers = model.recommend(cart={f"?{user}": cart for user, cart in given.items()})

    basket, item = task.past.groupby(["user", "time"]).ngroup(), items.indices(task.past["item"])
    bought = csr_array((np.ones(len(item)), (basket, item)), (basket.max() + 1, len(items)))
    unit = (bought / np.sqrt(bought.sum(0)).clip(1)).tocsc()
    rows = []
    for user, cart in given.items():
        cosine = unit[:, items.indices(cart)].sum(1) @ unit
        cosine[items.indices(cart)] = -1
        rows += [(user, n + 1, x) for n, x in enumerate(items.ids(np.argsort(-cosine)[:10]))]
    return {
        "known": measure(model.recommend(cart=given), rest),
        "anonymous": measure(strangers.assign(user=strangers["user"].str[1:]), rest),
        "cosine": measure(pd.DataFrame(rows, columns=["user", "rank", "item"]), rest),
    }


PIECES = {piece.__name__: piece for piece in (default, baselines, controls, retrained)}


def main() -> None:
    """Reads the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    parser.add_argument("--task", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--only", nargs="+", choices=PIECES, default=list(PIECES))
    parser.add_argument("--try", nargs="*", dest="trial", metavar="KEY=VALUE")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for name in arguments.task:
        task = Task.of(name, arguments.data, earlier=arguments.trial is not None)
        if arguments.trial is not None:
            model, result = timed(task, "hsrec", **dict(x.split("=", 1) for x in arguments.trial))
            print(name, result, carts(model, task))
            continue
        for piece in arguments.only:
            record_missing(f"jobs/{name}-{piece}", PIECES[piece], task)


if __name__ == "__main__":
    main()
