import random
from datetime import UTC, datetime, timedelta

import pytest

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

    def explain(item, score):
        routes = {
            "Gladiator | director> | Ridley Scott | <director": 1.3,
            f"{titles[4]}. | director> | Ridley Scott | <director": 0.62,
            f"{titles[2]}. | also_bought>": 0.4,
            "Top Gun | directed_by> | Tony Scott | <sibling | Ridley Scott | <director": 0.31,
            f"{titles[5]}. | maker> | Ghibli | {titles[3]}> | Japan | <home | Toho | <maker": 0.2,
            "Gladiator | genre> | Drama | <genre": 0.1,
            "Babe | genre> | Drama | <genre": 0.05,
            "Babe | year> | 1995 | <year": -0.3,
        }
        paths = tuple(scored(f"{route} | {item}", value) for route, value in routes.items())
        return Explanation(Node("item", item), score, paths, repeat=0.25)

    explanations = [explain(title, 6.0 - i) for i, title in enumerate(titles[:-1])]
    explanations.append(Explanation(Node("item", titles[-1]), -1.0))
    return Report(USER, tuple(explanations), tuple(history))
