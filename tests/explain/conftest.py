import copy
import random
from datetime import UTC, datetime, timedelta
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch

from hsrec_geo import Dataset, Recommender
from hsrec_geo.explain import (
    AttendedPath,
    Explanation,
    Node,
    PastEvent,
    Relation,
    Report,
    ScoredPath,
)

USER = Node("user", "196")


def parse(route):
    """The nodes and relations of ``Alien | director> | Ridley Scott | <director | Blade Runner``.

    Both ends are items and the nodes between them are entities.
    """
    words = route.split(" | ")
    nodes = [
        Node("item" if word in (words[0], words[-1]) else "entity", word) for word in words[::2]
    ]
    hops = [Relation(word.strip("<>"), forward=word.endswith(">")) for word in words[1::2]]
    return (USER, *nodes), (Relation("interact"), *hops)


@pytest.fixture(scope="session")
def scored():
    return lambda route, contribution=1.0: ScoredPath(*parse(route), contribution)


@pytest.fixture(scope="session")
def attended():
    return lambda route, attention=1.0: AttendedPath(*parse(route), attention)


@pytest.fixture(scope="session")
def crowded(scored, attended):
    """A report with 200 events, paths of every length, and titles that are long or not plain."""
    titles = [
        "<b>Bold</b> & <script>document.body.remove()</script>",
        "=1+1",
        "\"><img src=x> '{{ 7 * 7 }}' </svg></style>",
        "Dr. Strangelove or: How I Learned to Stop Worrying and Love the Bomb " * 3 + "(1964)",
        "W" * 150,
        "千と千尋の神隠し" * 6,
        "שלום עולם (1995)",
        "ألف ليلة وليلة، الجزء 2 " * 4 + "!",
        "Alien",
        "Heat",
    ]
    genres = ["Adventure", "Comedy", titles[0], titles[3], "Thriller", "Drama"]
    rng, start = random.Random(0), datetime(1997, 9, 20, 3, 5, tzinfo=UTC)

    history = [PastEvent(Node("item", "Alien"), start, (attended("Alien"),))]
    for i in range(1, 200):
        earlier, item = rng.sample(titles, 2)
        near = [genres[min(5, max(0, round(rng.gauss(i / 40, 0.6))))] for _ in range(2)]
        paths = [
            attended(f"{earlier} | genre> | {genre} | <genre | {item}", attention)
            for genre, attention in zip(near, (0.7, 0.3), strict=True)
        ]
        history.append(PastEvent(Node("item", item), start + timedelta(days=i), tuple(paths)))

    def explain(item, score, place):
        routes = {
            "Gladiator | director> | Ridley Scott | <director": 1.3,
            f"{titles[4]}. | director> | Ridley Scott | <director": 0.62,
            f"{titles[2]}. | also_bought>": 0.4,
            "Gladiator | directed_by> | Tony Scott | <sibling | Ridley Scott | <director": 0.31,
            f"{titles[2]}. | maker> | Ghibli | {titles[3]}> | Japan | <home | Toho | <maker": 0.2,
            "Gladiator | genre> | Drama | <genre": 0.1,
            "Babe | genre> | Drama | <genre": 0.05,
            "Babe | year> | 1995 | <year": -0.3,
        }
        paths = tuple(scored(f"{route} | {item}", value) for route, value in routes.items())
        goal, hebrew = Node("item", item), Node("item", "h", titles[6])
        hops = Relation("interact"), Relation("interact", False), Relation("went on to")
        group, words = Node("people", "", "1,204 other people"), Node("words", "שלום, long road")
        paths += (
            ScoredPath((USER, hebrew, group, goal), hops, 0.9, "people", 1204),
            ScoredPath((USER, hebrew, words, goal), hops, -0.2, "words"),
        )
        terms = {"facts": 2.68, "people": 1.0, "words": -0.2, "repeat": 0.25, "trend": -12.5}
        sentences = {"repeat": "you bought it 40 times, about every 9 days, last on 1998-04-01"}
        choices = {"h": f"you bought {titles[6]} 3 times"}
        return Explanation(goal, score, paths, 0.25, terms, *place, tenth, sentences, choices)

    tenth = Explanation(Node("item", titles[7]), 5.5)
    places = [(1, None), (7630, None), (None, "unavailable"), *((i, None) for i in range(2, 8))]
    explanations = [explain(titles[i], 6.0 - i, place) for i, place in enumerate(places)]
    explanations.append(Explanation(Node("item", titles[-1]), -1.0))
    return Report(USER, tuple(explanations), tuple(history), events=2698, named=True)


@pytest.fixture(scope="session")
def shop_tables():
    """Orders of 60 customers, among whom "ann" buys "p0" every ninth day, 40 times."""
    rng, start = np.random.default_rng(0), pd.Timestamp("2024-01-01 09:00")
    colours, things = ["red", "blue", "jade", "pink", "grey"], ["mug", "jug", "tray", "lamp"]
    names = [f"{c} {s} {t}" for s in ("Hanging Heart", "T-Light") for c in colours for t in things]
    items = pd.DataFrame({"item": [f"p{i}" for i in range(40)], "title": names})
    items = items.assign(in_stock=items["item"] != "p7")
    odds = 1 / np.arange(2, 42) ** 1.3
    orders = [("ann", start + pd.Timedelta(days=9 * n), [0, 0, 1 + n % 5]) for n in range(40)]
    for user, _ in product(range(59), range(4)):
        time = start + pd.Timedelta(minutes=int(360 * 1440 * rng.random() ** 0.3))
        orders.append((f"c{user}", time, rng.choice(40, 3, p=odds / odds.sum())))
    lines = [(user, f"p{i}", t, f"o{n}") for n, (user, t, own) in enumerate(orders) for i in own]
    events = pd.DataFrame(lines, columns=["user", "item", "time", "order_id"])
    events = events.assign(rating=rng.integers(1, 11, len(events)) / 2)
    return events.sort_values("time", kind="stable", ignore_index=True), items


@pytest.fixture(scope="session")
def set_gates():
    """Gives each value of a term one gate, whatever training found."""

    @torch.no_grad()
    def set_gates(model, **gates):
        gated = model.model.gated
        gated.reset_parameters()
        for term, gate in gates.items():
            gated.gates.output.bias[gated.columns[term]] = gate
        return model

    return set_gates


@pytest.fixture(scope="session")
def trained_shop(shop_tables):
    data = Dataset.from_frames(shop_tables[0], items=shop_tables[1])
    return Recommender(dim=8, epochs=1, max_length=50).fit(data)


@pytest.fixture
def shop(trained_shop, set_gates):
    """A model of a log without facts. Shared words lower its scores."""
    return set_gates(copy.deepcopy(trained_shop), people=0.5, words=-0.2, repeat=0.3, trend=0.1)
