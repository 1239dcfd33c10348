"""A saved model behind HTTP, for this machine alone. Its threads share one `Recommender`.

python examples/serve.py model --port 8000

GET  /recommend?user=196&k=3       a known user; &item=50 adds an event for this request only
GET  /recommend?item=50&item=181   a stranger, from their items
GET  /explain?user=196&item=89     the paths behind one score
POST /observe?user=196&item=50     adds an event, which lasts until the service stops
"""

import json
from argparse import ArgumentParser
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from hsrec_geo import InputError, Recommender


def answer(model: Recommender, route: str, query: dict[str, list[str]]) -> tuple[int, object]:
    """Returns the status and the document for a route such as ``GET /recommend``."""
    user, items, k = query.get("user", [None])[0], query.get("item"), query.get("k", ["10"])[0]
    if not (k.isdecimal() and len(k) <= 3):
        raise InputError("k must be a whole number under 1000")
    if route == "GET /recommend" and (user or items):
        table = model.recommend(user, int(k), histories=items)
        return 200, json.loads(table.to_json(orient="records"))
    if route == "GET /explain" and user:
        return 200, model.explain(user, items, k=int(k)).to_records()
    if route == "POST /observe" and user and items:
        model.observe({user: items})
        return 200, {}
    return 404, {"error": "ask GET /recommend, GET /explain or POST /observe, with user and item"}


class Handler(BaseHTTPRequestHandler):
    """Answers every request in JSON."""

    def __init__(self, model: Recommender, *connection: object) -> None:
        self.model = model
        super().__init__(*connection)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        try:
            status, document = answer(self.model, f"{self.command} {url.path}", parse_qs(url.query))
        except InputError as error:
            status, document = 400, {"error": str(error)}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def do_POST(self) -> None:
        self.do_GET()


def server(argv: list[str] | None = None) -> ThreadingHTTPServer:
    """Loads the model once, and opens the port."""
    parser = ArgumentParser(description="Serves a saved model on 127.0.0.1.")
    parser.add_argument("folder")
    parser.add_argument("--port", type=int, default=8000)
    arguments = parser.parse_args(argv)
    handler = partial(Handler, Recommender.load(arguments.folder))
    return ThreadingHTTPServer(("127.0.0.1", arguments.port), handler)


if __name__ == "__main__":
    server().serve_forever()
