"""The real server, on 127.0.0.1: what it answers, and what it refuses."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from prometheus_client.parser import text_string_to_metric_families

from hsrec_geo import Recommender
from hsrec_geo.cli import main

LATER = "2026-06-01"
LISTS = {
    **{f"user={user}": {"users": user} for user in ("1", "2", "3", "2.0", "cold")},
    "user=4&user=cold&k=3": {"users": ["4", "cold"], "k": 3},
    "item=f1&item=f2": {"histories": ["f1", "f2"]},
    "item=f3": {"histories": ["f3"]},
    "user=5&item=f3": {"users": "5", "histories": ["f3"]},
    "user=6&cart=f1&cart=f9": {"users": "6", "cart": ["f1", "f9"]},
    "cart=f4": {"cart": ["f4"]},
    "user=7&cart=f1&k=4": {"users": "7", "cart": ["f1"], "k": 4},
    "user=7&cart=f2&k=4": {"users": "7", "cart": ["f2"], "k": 4},
    f"user=1&at={LATER}": {"users": "1", "at": LATER},
    "user=1&seen=keep&k=60": {"users": "1", "filter_seen": False, "k": 60},
    "user=1&allow=f1&allow=f2&deny=f2": {"users": "1", "allow": ["f1", "f2"], "deny": "f2"},
    "user=8&max_per=director=1": {"users": "8", "max_per": {"director": 1}},
    "user=1&allow=f2&deny=f2": {"users": "1", "allow": "f2", "deny": "f2"},
    "user=2&allow=f2&deny=f2": {"users": "2", "allow": "f2", "deny": "f2"},
}


def rows(table):
    return [pytest.approx(row, abs=1e-4) for row in table.to_dict("records")]


def metric(text, name, **labels):
    samples = (x for family in text_string_to_metric_families(text) for x in family.samples)
    return sum(x.value for x in samples if x.name == name and labels.items() <= x.labels.items())


@pytest.fixture
def busy(ask, until, monkeypatch):
    """Holds the model in one request, while others queue up behind it."""

    @contextmanager
    def busy(server, paths, waiting):
        def slowly(*args, real=server.live.answers.model.recommend, **kwargs):
            calls.append(args)
            assert release.wait(60)
            return real(*args, **kwargs)

        def queued():
            return metric(ask(server.port, "/metrics")[1], "hsrec_waiting")

        calls, release = [], threading.Event()
        monkeypatch.setattr(server.live.answers.model, "recommend", slowly)
        with ThreadPoolExecutor(len(paths) + 1) as pool:
            pool.submit(ask, server.port, "/recommend?user=1")
            until(lambda: calls)
            answers = [pool.submit(ask, server.port, path) for path in paths]
            try:
                until(lambda: queued() == waiting)
                yield answers, calls
            finally:
                release.set()

    return busy


def test_requests_that_share_a_call_get_the_librarys_own_lists(server, saved, busy):
    paths = [f"/recommend?{query}" for query in [*LISTS, "user=3&item=nothing"]]
    with busy(server, paths, len(paths)) as (answers, calls):
        pass
    library = Recommender.load(saved)
    for answer, arguments in zip(answers, LISTS.values(), strict=False):
        assert answer.result() == (200, rows(library.recommend(**arguments))), arguments
    assert answers[-1].result() == (400, {"error": 'unknown item "nothing"'})
    assert len(calls) < len(paths) - 3


def test_each_route_gives_the_document_of_its_command(server, saved, ask, capsys):
    for command in ("recommend user cold", "explain user 1", "similar item f1"):
        route, name, value = command.split()
        assert main([route, str(saved), f"--{name}", value, "-k", "3", "--json"]) == 0
        printed = json.loads(capsys.readouterr().out)
        assert ask(server.port, f"/{route}?{name}={value}&k=3") == (200, printed)
        assert ask(server.port, f"/{route}", "POST", {name: value, "k": 3}) == (200, printed)
    assert len(ask(server.port, "/recommend?user=1&at=now")[1]) == 10


def test_rules_in_a_query_and_in_json_are_the_librarys(server, saved, tables, ask):
    values = tables[1].query("relation == 'director'")["tail"].unique()[:2].tolist()
    rules, library = {"where": {"director": values}, "boost": {"f1": 1}}, Recommender.load(saved)
    query = urlencode([*(("where", f"director={x}") for x in values), ("boost", "f1=1")])
    for route, name, id_ in [("recommend", "user", "1"), ("similar", "item", "f2")]:
        assert (expected := rows(getattr(library, route)(id_, **rules)))
        assert ask(server.port, f"/{route}?{name}={id_}&{query}") == (200, expected)
        assert ask(server.port, f"/{route}", "POST", {name: id_} | rules) == (200, expected)


def test_an_event_is_in_the_next_list_as_in_the_librarys(server, saved, ask):
    library, port = Recommender.load(saved), server.port
    for path, body, events in [
        ("/observe?user=1&item=f1&item=f2", None, {"1": ["f1", "f2"]}),
        ("/observe", {"user": 1, "item": "f3", "key": "once"}, {"1": ["f3"]}),
        ("/observe?user=1&item=f3&key=once", None, {}),
        ("/observe", [{"user": x, "item": "f4"} for x in (1, 99)], {1: ["f4"], 99: ["f4"]}),
    ]:
        assert ask(port, path, "POST", body) == (200, {})
        expected = library.observe(events).recommend(["1", "99"])
        assert ask(port, "/recommend?user=1&user=99") == (200, rows(expected))


def test_a_bad_request_gets_a_4xx_that_says_why(server, ask):
    for request, body, status, reason in [
        ("GET /recommend?usr=1", None, 400, "did you mean 'user'"),
        ("GET /recommend", None, 400, "give user"),
        ("GET /recommend?user=", None, 400, "user"),
        ("GET /recommend?user=1&k=0", None, 400, "k must"),
        ("GET /recommend?user=1&k=1001", None, 400, "1000"),
        ("GET /recommend?user=1&at=soon", None, 400, "soon"),
        ("GET /recommend?user=1&deny=README.md", None, 400, 'unknown item "README.md"'),
        ("GET /recommend?cart=nothing", None, 400, 'unknown item "nothing"'),
        ("GET /recommend?user=1&where=colour=red", None, 400, "colour"),
        ("GET /recommend?user=1&boost=f1=nan", None, 400, "boost"),
        ("GET /similar?item=nothing", None, 400, "nothing"),
        ("GET /explain?user=1&item=nothing", None, 400, "nothing"),
        ("POST /observe?user=1&item=nothing", None, 400, "nothing"),
        ("POST /observe?user=1", None, 400, "a user and an item"),
        ("POST /observe", "{", 400, "not JSON"),
        ("POST /observe", [{"user": 1, "item": "f1", "when": 5}], 400, "when"),
        ("GET /observe?user=1&item=f1", None, 405, "POST"),
        ("GET /", None, 404, "/recommend"),
    ]:
        method, path = request.split()
        found, document = ask(server.port, path, method, body)
        assert (found, reason in document["error"]) == (status, True), (request, document)


def test_an_oversized_request_is_refused_before_it_has_ended(server):
    post = b"POST /observe HTTP/1.1\r\nHost: localhost\r\n"
    for beginning, status in [
        (post + b"Content-Length: 9999999999\r\n\r\n", b"413"),
        (post + b"Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + b" " * (2**20 + 1), b"413"),
        (b"GET /recommend?user=".ljust(2**16, b"1"), b"400"),
    ]:
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
            connection.sendall(beginning)
            assert connection.recv(4096).split()[1] == status


def test_overload_gives_503_and_holds_up_no_other_route(serve, folder, ask, busy, until):
    server = serve(folder, "--queue", 2)
    with busy(server, ["/recommend?user=2"] * 5, 2) as (answers, _):
        until(lambda: sum(answer.done() for answer in answers) == 3)
        assert ask(server.port, "/health")[0] == 200
        assert ask(server.port, "/observe?user=1&item=f1", "POST")[0] == 200
    assert sorted(answer.result()[0] for answer in answers) == [200, 200, 503, 503, 503]
    assert ask(server.port, "/recommend?user=2")[0] == 200


def test_a_request_that_has_waited_too_long_gets_503(server, ask, monkeypatch):
    monkeypatch.setattr("hsrec_geo.server.lane.PATIENCE_SECONDS", -1)
    assert ask(server.port, "/recommend?user=1")[0] == 503


def test_metrics_have_no_label_of_a_clients_and_openapi_has_every_route(server, ask):
    for path in ("/recommend?user=1", "/recommend?user=2", "/recommend?k=0", "/ann", "/bob"):
        ask(server.port, path)
    _, text = ask(server.port, "/metrics")
    assert metric(text, "hsrec_requests_total", route="/recommend", status="200") == 2
    assert metric(text, "hsrec_requests_total", route="other", status="404") == 2
    _, document = ask(server.port, "/openapi.json")
    names = {path.removeprefix("/") for path in document["paths"]}
    assert names == {"recommend", "similar", "explain", "observe", "health", "metrics"}
    parameters = document["paths"]["/recommend"]["get"]["parameters"]
    assert {"user", "k", "where"} <= {parameter["name"] for parameter in parameters}
    assert "$ref" not in json.dumps(document)


def test_without_a_token_no_web_page_is_answered(server, ask):
    for headers in ({"Host": "shop.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}):
        assert ask(server.port, "/observe?user=1&item=f1", "POST", **headers)[0] == 403
    for host in ("localhost:80", "[::1]:80", "[::1]"):
        assert ask(server.port, "/recommend?user=1", Host=host)[0] == 200


@pytest.mark.parametrize("source", ["file", "variable"])
def test_with_a_token_only_health_is_open(serve, folder, ask, write, monkeypatch, source):
    monkeypatch.setenv("HSREC_TOKEN", "s3cret" if source == "variable" else "wrong")
    port = serve(folder, *["--token-file", write("s3cret\n", "token")] * (source == "file")).port
    for path in ("/recommend?user=1", "/metrics", "/openapi.json"):
        assert ask(port, path)[0] == ask(port, path, Authorization="Bearer wrong")[0] == 401
        assert ask(port, path, Authorization="Bearer s3cret", Host="shop.test")[0] == 200
    assert ask(port, "/health") == (200, {"status": "ok", "problems": [], "models_loaded": 1})


@pytest.mark.parametrize(
    ("host", "token", "reason"),
    [
        *((host, None, "needs a token") for host in ("0.0.0.0", "::", "", "localhost.test")),
        ("0.0.0.0", " ", "must be one word"),
    ],
)
def test_no_other_address_is_opened_without_a_token(
    saved, monkeypatch, capsys, host, token, reason
):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would listen"))
    monkeypatch.setattr("os.environ", {} if token is None else {"HSREC_TOKEN": token})
    assert main(["serve", str(saved), "--host", host]) == 1
    assert reason in capsys.readouterr().err


def test_a_port_that_is_taken_is_named(server, folder, capsys):
    assert main(["serve", str(folder), "--port", str(server.port)]) == 1
    assert f"cannot listen on 127.0.0.1, port {server.port}" in capsys.readouterr().err
