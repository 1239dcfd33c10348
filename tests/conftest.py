import html
import http.client
import json
import os
import re
import shutil
import subprocess
import threading
from contextlib import closing

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from hsrec_geo import Dataset
from hsrec_geo.cli.parser import parse
from hsrec_geo.cli.serve import open_server
from hsrec_geo.datasets import synthetic
from hsrec_geo.loader import Events, Histories, Statistics
from hsrec_geo.models import MODELS, Domain, build, configure
from hsrec_geo.ranking.network import TorchNetwork

SECOND = 10**9


@pytest.fixture(autouse=True)
def _seeded():
    torch.default_generator.manual_seed(0)


@pytest.fixture(autouse=True)
def untraced(monkeypatch):
    """Tracing would cost many tests a second each. It gives the method that it has replaced."""
    warm_up = TorchNetwork.warm_up
    monkeypatch.setattr(TorchNetwork, "warm_up", lambda _: None)
    return warm_up


@pytest.fixture(scope="session")
def randomise():
    """Several layers start at zero, where they would hide any fault in what feeds them."""

    def randomise(module, std=0.3):
        with torch.no_grad():
            for parameter in module.parameters():
                parameter.add_(torch.randn_like(parameter), alpha=std)
        return module

    return randomise


@pytest.fixture(scope="session")
def browse(tmp_path_factory):
    """Runs a script beside some frames in Chromium, and reads the JSON left as the body."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium")

    def browse(script, frames, *flags):
        parent = tmp_path_factory.mktemp("page") / "parent.html"
        parent.write_text(f"<meta charset=utf-8><script>{script}</script>{frames}", "utf-8")
        command = [
            browser,
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={parent.parent / 'profile'}",
            *(["--no-sandbox"] if os.name == "posix" and os.geteuid() == 0 else []),
            *flags,
            "--dump-dom",
            parent.as_uri(),
        ]
        dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
        return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))

    return browse


@pytest.fixture(scope="session")
def ask():
    """Sends one request to a port of this machine, and gives the status and the document."""

    def ask(port, path, method="GET", body=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            body = json.dumps(body) if isinstance(body, dict | list) else body
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            is_json = response.getheader("Content-Type") == "application/json"
            return response.status, json.load(response) if is_json else response.read().decode()

    return ask


@pytest.fixture
def serve(monkeypatch):
    """Starts `hsrec serve` on a free port of 127.0.0.1, in a thread."""
    running = {}
    monkeypatch.delenv("HSREC_TOKEN", raising=False)
    monkeypatch.setattr("hsrec_geo.server.service.POLL_SECONDS", 0.01)

    def serve(*arguments):
        server = open_server(parse(["serve", *map(str, arguments), "--port", "0"]))
        running[server] = threading.Thread(target=server.serve_forever)
        running[server].start()
        return server

    yield serve
    for server in running:
        server.should_exit = True
    for thread in running.values():
        thread.join()


class Work(TorchDispatchMode):
    """Counts the operations that make tensors, and the elements that they write."""

    operations = elements = 0

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        if not operator.is_view:
            self.operations += 1
            self.elements += sum(x.numel() for x in tree_leaves(result) if torch.is_tensor(x))
        return result


@pytest.fixture(scope="session")
def count_work():
    return Work


@pytest.fixture(scope="session")
def histories_of():
    """Makes `Histories` of lists of items. By default every event is a step and a target."""

    def histories_of(items, steps=None, targets=None):
        def flat(rows, dtype=torch.int64):
            return torch.tensor([value for row in rows for value in row], dtype=dtype)

        length = torch.tensor([len(row) for row in items])
        user, end = torch.arange(len(items)), length.cumsum(0)
        step = flat(steps or [range(len(row)) for row in items])
        target = flat(targets or [[True] * len(row) for row in items], torch.bool)
        number = (user.repeat_interleave(length) * 10**6 + step).unique(return_inverse=True)[1]
        events = Events(flat(items), step * SECOND, number, (~target).long(), target)
        return Histories(events, user, end - length, end, torch.ones_like(user).bool())

    return histories_of


@pytest.fixture(scope="session")
def typed_shop():
    """30 users who view and buy 40 items, with facts of all three shapes."""
    events, facts, items = synthetic(users=30, items=40, mean_length=9, seed=1)
    events["event_type"] = ["view" if row % 5 == 1 else "buy" for row in range(len(events))]
    first, second, third = items["item"][:3]
    facts.loc[len(facts)] = first, "sequel", second
    facts.loc[len(facts)] = second, "sequel", third
    for director in facts["tail"][facts["relation"] == "director"].unique()[:2]:
        facts.loc[len(facts)] = director, "born_in", "Elsewhere"
    return Dataset.from_frames(events, facts, items, target="buy")


@pytest.fixture(scope="session")
def tiny_config():
    """Makes a model's config with small sizes. Settings that the model lacks are left out."""

    def tiny_config(name, **settings):
        small = {"dim": 8, "path_dim": 8, "max_length": 12, "epochs": 1, "device": "cpu"}
        known = MODELS[name][1].__dataclass_fields__
        return configure(name, **{k: v for k, v in (small | settings).items() if k in known})

    return tiny_config


@pytest.fixture(scope="session")
def random_model(tiny_config, randomise):
    """Makes a model in evaluation mode, none of whose weights is zero."""

    def random_model(name, data, train=None, **settings):
        histories = Histories.from_graph(data.graph, data.timed, train)
        config = tiny_config(name, **settings).fitted(Statistics.of(histories))
        return randomise(build(name, config, Domain.of(data, train))).eval()

    return random_model


@pytest.fixture
def shortlist(monkeypatch):
    """Makes even a tiny catalogue go through retrieval, with so many items from the draft."""

    def shortlist(count):
        for module in ("models.hsrec.model", "ranking.rules"):
            monkeypatch.setattr(f"hsrec_geo.{module}.WHOLE_CATALOGUE", 0)
        for module in ("models.hsrec.model", "ranking.lists"):
            monkeypatch.setattr(f"hsrec_geo.{module}.SHORTLIST", count)

    return shortlist


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file, exactly as given, and returns its path."""

    def write(content, name="events.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
