"""The next basket, visit and click on real logs, against the cheap baselines.

Each model is fitted on what came before one cut, with no setting, and asked once for each user.

    python -m benchmarks.accuracy.jobs --data DIR [--task NAME ...] [--only PIECE ...]
    python -m benchmarks.accuracy.jobs --data DIR --task ta-feng --try gate_decay=2

`--try` is for choosing settings: it cuts again within the past, and keeps nothing.
"""

import argparse
import copy
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array

from benchmarks.accuracy.plan import BASELINES
from benchmarks.accuracy.tasks import TASKS, Task, measure
from benchmarks.records import record_missing, unfinished
from benchmarks.released import hsrec, released
from hsrec_geo import Recommender
from hsrec_geo.models import Domain, build
from hsrec_geo.models.hsrec.gated import COUNT_TERMS
from hsrec_geo.train.checkpoint import Checkpoint
from hsrec_geo.train.gates import fit_gates
from hsrec_geo.transforms.splits import latest

CART = 3
SMALL_USERS, SMALL_SAMPLES = 80, 4


def timed(task: Task, name: str, **settings: Any) -> tuple[Recommender, dict[str, Any]]:
    """A fitted model, and its metrics."""
    data, started = task.data, time.process_time()
    model = Recommender(name, **settings).fit(data)
    seconds = time.process_time() - started
    return model, task.measure(model) | {"seconds": seconds}


def default(task: Task) -> dict[str, Any]:
    """`hsrec`, and how well it completes carts. `controls` reads the files that it leaves."""
    started = time.process_time()
    model = Recommender().fit(task.data, checkpoint=unfinished(f"{task.name}.safetensors"))
    cost = {"seconds": time.process_time() - started, "epochs": len(model.outcome.epochs)}
    model.save(unfinished(task.name))
    return task.measure(model) | cost | {"carts": carts(model, task)}


def release(task: Task) -> dict[str, Any]:
    """The first release's `hsrec train`. Its seconds include its start and its reading."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        code, model, lists = released(folder / "code"), folder / "model", folder / "lists.csv"
        task.events.to_csv(folder / "events.csv", index=False)
        tables = [f"--{role}={file.resolve()}" for role, file in task.tables.items()]
        seconds = hsrec(code, "train", folder / "events.csv", *tables, "--out", model)
        hsrec(code, "recommend", model, "--all", "--out", lists)
        found = pd.read_csv(lists, dtype={"user": str, "item": str})
    return measure(found[found["user"].isin(task.truth)], task.truth) | {"seconds": seconds}


def baselines(task: Task) -> dict[str, Any]:
    """Each of them, with the settings that it chooses on its own validation events."""
    return {"models": {name: timed(task, name)[1] for name in BASELINES}}


def small(task: Task) -> dict[str, Any]:
    """Every model on several samples of few users, each as the whole of a log."""
    samples = [task.sample(SMALL_USERS, seed) for seed in range(SMALL_SAMPLES)]
    names = ("hsrec", *BASELINES)
    return {"models": {name: [timed(own, name)[1] for own in samples] for name in names}}


def controls(task: Task) -> dict[str, Any]:
    """The weights of `default`, with gates that are fitted anew without each term."""
    if not unfinished(task.name).exists():
        default(task)
    whole, data = Recommender.load(unfinished(task.name)), task.data
    final, split = whole.trained.snapshot(), latest(data, torch.ones_like(data.interactions.target))
    best = Checkpoint(unfinished(f"{task.name}.safetensors"), resume=True).state["best"]

    def variant(*without: str) -> dict[str, float]:
        config = replace(final.model.config, **{name: name not in without for name in COUNT_TERMS})
        models = [build("hsrec", config, Domain.of(data, mask)) for mask in (split.train, None)]
        for model, weights in zip(models, (best, final.model.state_dict()), strict=True):
            model.load_state_dict({k: x for k, x in weights.items() if "gated." not in k}, False)
            for weight in model.eval().parameters() if "sequence" in without else ():
                weight.data.zero_()
            if model.gated:
                model.centre()
        if models[0].gated:
            models[1].gated.gates = fit_gates(models[0], split).gates
        return task.measure(copy.copy(whole)._accept(replace(final, model=models[1])))

    terms = [name for name in COUNT_TERMS if name != "words" or task.tables]
    found = {name: variant(name) for name in ("sequence", *terms)}
    return {"without": found | {"counts": variant(*COUNT_TERMS)}}


def retrained(task: Task) -> dict[str, Any]:
    """The controls that change the weights, where the data has what they take away."""
    changes = {}
    if len(task.past) > 2 * task.past.groupby(["user", "time"]).ngroups:
        changes["baskets"] = {"baskets": False}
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


PIECES = {
    piece.__name__: piece for piece in (default, release, baselines, small, controls, retrained)
}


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
