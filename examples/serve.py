"""A saved model behind HTTP: `hsrec serve`, with the same options. It needs the extra `serve`.

python examples/serve.py model --port 8000

To put a model behind a web framework of your own, call `answer` from it.
"""

import sys

import pandas as pd

from hsrec_geo import Recommender
from hsrec_geo.cli import main
from hsrec_geo.server.answers import Answers
from hsrec_geo.server.questions import Explain, Observe, Recommend


def answer(model: Recommender, route: str, query: dict[str, list[str]]) -> tuple[int, object]:
    """Returns the status and the document for a route such as ``GET /recommend``.

    Bad input raises `InputError`. Observed events are in memory until the model is saved.
    """
    parameters = [(name, value) for name, values in query.items() for value in values]
    if route == "GET /recommend":
        return 200, Answers(model).recommend([Recommend.read(parameters)])[0]
    if route == "GET /explain":
        return 200, Answers(model).explain(Explain.read(parameters))
    if route == "POST /observe":
        events, key = Observe.read(parameters).call()
        model.observe(pd.DataFrame(events).dropna(axis="columns"), key=key)
        return 200, {}
    return 404, {"error": "ask GET /recommend, GET /explain or POST /observe"}


if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
