import http.client
import json
import runpy
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hsrec_geo import Dataset, Recommender
from hsrec_geo.datasets import synthetic

EXAMPLE = Path(__file__).parents[2] / "examples" / "serve.py"


@pytest.fixture(scope="module")
def model():
    data = Dataset.from_frames(*synthetic(users=30, items=60, mean_length=8))
    return Recommender(dim=8, epochs=1).fit(data)


@pytest.fixture(scope="module")
def ask(model, tmp_path_factory):
    model.save(folder := tmp_path_factory.mktemp("model"))

    def ask(path, method="GET"):
        connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
        connection.request(method, path)
        with connection.getresponse() as response:
            return response.status, json.load(response)

    with runpy.run_path(EXAMPLE)["server"]([str(folder), "--port", "0"]) as server:
        assert server.server_address[0] == "127.0.0.1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield ask
        server.shutdown()


def items(answer):
    status, rows = answer
    assert status == 200
    return [row["item"] for row in rows]


def test_users_at_once_and_strangers_get_the_models_own_lists(ask, model):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(ask, [f"/recommend?user={user}&k=3" for user in "1234"]))
    for user, answer in zip("1234", answers, strict=True):
        assert items(answer) == list(model.recommend(user, 3)["item"])
    stranger = model.recommend(histories=["f1", "f2"])
    assert items(ask("/recommend?item=f1&item=f2")) == list(stranger["item"])


def test_it_explains(ask, model):
    assert ask("/explain?user=1&item=f7") == (200, model.explain("1", "f7").to_records())


def test_only_a_post_changes_a_history(ask):
    best = items(ask("/recommend?user=9"))[0]
    assert best not in items(ask(f"/recommend?user=9&item={best}"))
    assert ask(f"/observe?user=9&item={best}")[0] == 404
    assert best in items(ask("/recommend?user=9"))
    assert ask(f"/observe?user=9&item={best}", "POST") == (200, {})
    assert best not in items(ask("/recommend?user=9"))


@pytest.mark.parametrize(
    ("path", "status", "word"),
    [
        ("/recommend?user=1&k=0", 400, "k must"),
        ("/recommend?user=1&k=many", 400, "k must"),
        ("/explain?user=1&item=nothing", 400, "nothing"),
        ("/recommend", 404, "user"),
        ("/", 404, "/recommend"),
    ],
)
def test_a_bad_request_gets_a_reason(ask, path, status, word):
    found, document = ask(path)
    assert found == status
    assert word in document["error"]
