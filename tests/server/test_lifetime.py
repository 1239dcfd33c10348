"""The real server through kills, new models, damage and signals."""

import json
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPException
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from hsrec_geo import Dataset, Recommender
from hsrec_geo.cli import main
from hsrec_geo.cli import serve as command
from hsrec_geo.store.journal import JOURNAL

EXAMPLE = Path(__file__).parents[2] / "examples" / "serve.py"


def newcomers(model):
    """How many events each user has who came by the server."""
    users = model.data.users.ids(model.data.interactions.user)
    return Counter(user for user in users if user.startswith("new"))


def items(answer):
    return [row["item"] for row in answer[1]]


@pytest.fixture
def popular(tables):
    return Recommender("popular").fit(Dataset.from_frames(*tables))


@pytest.fixture
def traffic(ask):
    """Three clients observe an event of a new user each time, and ask for that user's list."""

    @contextmanager
    def traffic(port):
        def client():
            while not stop.is_set():
                sent.append(user := f"new{next(numbers)}")
                path = f"/observe?user={user}&item=f1&key={user}"
                assert ask(port, path, "POST") == (200, {})
                acknowledged.append(user)
                status, rows = ask(port, f"/recommend?user={user}&k=60")
                assert (status, "f1" in items((status, rows))) == (200, False)

        sent, acknowledged, stop, numbers = [], [], threading.Event(), count()
        with ThreadPoolExecutor(3) as pool:
            clients = [pool.submit(client) for _ in range(3)]
            try:
                yield sent, acknowledged
            finally:
                stop.set()
        for finished in clients:
            finished.result()

    return traffic


def test_acknowledged_events_survive_a_kill_and_reach_an_update_once(
    popular, tmp_path, traffic, until, serve, ask
):
    popular.save(tmp_path)
    start = [sys.executable, EXAMPLE, tmp_path, "--port", "0", "--json"]
    with subprocess.Popen(start, stdout=subprocess.PIPE) as process:
        try:
            host, port = json.loads(process.stdout.readline())["url"].rsplit(":", 1)
            with suppress(OSError, HTTPException), traffic(int(port)) as (sent, acknowledged):
                until(lambda: len(acknowledged) > 20)
                process.kill()
                process.wait()
        finally:
            process.kill()
    assert host == "http://127.0.0.1"
    assert Counter(acknowledged) <= newcomers(Recommender.load(tmp_path)) <= Counter(sent)

    port = serve(tmp_path).port
    for user in sent[-6:]:  # Some may not have arrived.
        assert ask(port, f"/observe?user={user}&item=f1&key={user}", "POST")[0] == 200
    log = pd.DataFrame({"user": sent[::2], "item": "f1", "time": "2026-06-01"})
    assert newcomers(Recommender.load(tmp_path).update(log)) == Counter(sent)


def test_updates_take_over_under_load_and_lose_nothing(serve, popular, tmp_path, traffic, until):
    popular.save(folder := tmp_path / "model")
    server, log = serve(folder), tmp_path / "log.csv"
    with traffic(server.port) as (_, acknowledged):
        for loads in (2, 3):
            until(lambda loads=loads: len(acknowledged) > 5 * loads)
            logged = pd.DataFrame({"user": acknowledged[::2], "item": "f1", "time": "2026-06-01"})
            logged.to_csv(log, index=False)
            assert main(["train", str(log), "--from", str(folder), "--out", str(folder), "-q"]) == 0
            until(lambda loads=loads: server.live.loads == loads)
    assert newcomers(server.live.answers.model) == Counter(acknowledged)
    assert newcomers(Recommender.load(folder)) == Counter(acknowledged)


def test_a_link_that_is_pointed_at_another_model_takes_the_events_along(
    serve, popular, folder, tmp_path, traffic, until, ask
):
    popular.save(tmp_path / "first")
    (link := tmp_path / "current").symlink_to("first")
    server = serve(link)
    with traffic(server.port) as (_, acknowledged):
        until(lambda: len(acknowledged) > 5)
        (tmp_path / "next").symlink_to(folder)
        (tmp_path / "next").replace(link)
        until(lambda: server.live.loads == 2)
    library = Recommender.load(folder)
    assert newcomers(library) == Counter(acknowledged)
    assert items(ask(server.port, "/recommend?user=1")) == list(library.recommend("1")["item"])


def test_the_old_model_serves_until_a_half_copied_one_is_whole(
    server, folder, popular, tmp_path, ask, until
):
    before = ask(server.port, "/recommend?user=1")
    popular.save(tmp_path / "new")
    shutil.copy(tmp_path / "new/model.json", folder)
    until(lambda: ask(server.port, "/health")[1]["problems"] == ["model"])
    assert ask(server.port, "/recommend?user=1") == before
    assert ask(server.port, "/observe?user=new&item=f1", "POST")[0] == 200

    shutil.copytree(tmp_path / "new", folder, dirs_exist_ok=True)
    until(lambda: ask(server.port, "/health")[1]["status"] == "ok" and server.live.loads == 2)
    expected = popular.observe({"new": ["f1"]}).recommend("new")
    assert items(ask(server.port, "/recommend?user=new")) == list(expected["item"])


def test_two_servers_share_events_and_both_forget(serve, popular, tmp_path, ask, until):
    def is_cold(server):
        return "fallback" in ask(server.port, "/recommend?user=ann")[1][0]

    popular.save(tmp_path)
    one, other = serve(tmp_path), serve(tmp_path)
    ask(one.port, "/observe?user=ann&item=f1", "POST")
    until(lambda: not is_cold(other))
    Recommender.load(tmp_path).forget("ann").save(tmp_path)
    until(lambda: is_cold(one) and is_cold(other))


def test_an_event_that_cannot_be_stored_is_not_acknowledged(server, folder, ask):
    before = ask(server.port, "/recommend?user=1")
    (folder / JOURNAL).write_bytes(b"no database" * 100)
    assert ask(server.port, "/observe?user=1&item=f1", "POST")[0] == 503
    assert ask(server.port, "/recommend?user=1") == before
    assert ask(server.port, "/health")[1]["problems"] == ["journal"]


def test_sigterm_lets_a_request_finish_and_no_user_is_in_the_log(folder, ask, monkeypatch, capsys):
    def opened(arguments, real=command.open_server):
        def interrupted(*args, **kwargs):
            signal.raise_signal(signal.SIGTERM)
            return recommend(*args, **kwargs)

        server = real(arguments)
        recommend = server.live.answers.model.recommend
        server.live.answers.model.recommend = interrupted
        answers.append(pool.submit(ask, server.port, "/recommend?user=ann"))
        return server

    answers = []
    monkeypatch.setattr(command, "open_server", opened)
    with ThreadPoolExecutor(1) as pool:
        assert main(["serve", str(folder), "--port", "0", "--quiet"]) == 0
    assert (answers[0].result()[0], capsys.readouterr().err) == (200, "")
