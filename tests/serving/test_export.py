import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch

from hsrec_geo import Exported, InputError, Recommender
from hsrec_geo.loader import Query
from hsrec_geo.serving import ask as query_of

WITHOUT_TORCH = """
import sys
absent = "jinja2 lightning_fabric onnx pooch scipy torch torch_geometric"
sys.modules.update(dict.fromkeys(absent.split()))
from hsrec_geo.cli import main
sys.exit(main(sys.argv[1:]))
"""
REQUESTS = [
    {"users": "5"},
    {"users": ["7", "5", "31"], "at": "2031-01-01"},
    {"users": "5", "cart": ["f1", "f9"]},
    {"histories": ["f3"]},
]


@pytest.fixture(scope="session")
def lively(fit, randomise):
    """No weight is zero, and it reads the clock and the user, so that each part counts."""
    model = fit(epochs=1, clock=True, user_embedding=True, filter_seen=False)
    randomise(model.model, 0.1)
    return model._accept(model.trained.snapshot())


@pytest.fixture(scope="session")
def export(lively, tmp_path_factory):
    lively.export(folder := tmp_path_factory.mktemp("export"))
    return folder


@pytest.fixture
def folder(export, tmp_path):
    return shutil.copytree(export, tmp_path / "export")


@torch.no_grad()
def exact(model, users=None, histories=None, at=None, cart=None, k=10):
    """The best of all items, each scored by the module alone for one user at a time."""
    query, lists = query_of(model.trained, users, histories, at, cart), []
    for row in range(len(query)):
        one = Query.of(query[row : row + 1])
        scores = pd.Series(model.model(one)[0, 0], model.data.items.ids(), name="score")
        lists.append(scores.drop(cart or []).nlargest(k).rename_axis("item").reset_index())
    return pd.concat(lists)


def without_torch(*arguments, **options):
    command = [sys.executable, "-c", WITHOUT_TORCH, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize("retrieves", [False, True])
def test_torch_the_traced_model_and_the_export_give_the_exact_lists(
    lively, export, same, shortlist, retrieves
):
    expected = [exact(lively, **request) for request in REQUESTS]
    if retrieves:
        # Random gates may lift an item that is not retrieved. Those that are score exactly.
        shortlist(40)
        expected = [lively.recommend(**request) for request in REQUESTS]
        every = exact(lively, **REQUESTS[0], k=1000)
        same(expected[0], every[every["item"].isin(expected[0]["item"])])
    for model in (Recommender.load(export), lively, Exported.load(export)):
        for request, lists in zip(REQUESTS, expected, strict=True):
            same(model.recommend(**request), lists)


def test_after_many_single_requests_torch_is_left_out(fit, untraced, monkeypatch, count_work, same):
    monkeypatch.setattr("hsrec_geo.ranking.network.TorchNetwork.warm_up", untraced)
    monkeypatch.setattr("hsrec_geo.serving.served.WARM_UP_AFTER", 2)
    model = fit("sasrec", epochs=1)
    with count_work() as before:
        first = model.recommend("5")
    model.recommend("6"), model.recommend("7")
    with count_work() as after:
        same(model.recommend("5"), first)
    assert before.operations > after.operations == 0


def test_an_export_follows_rules_and_events_as_its_model_does(export, same):
    models = Recommender.load(export), Exported.load(export)
    rules = {"deny": ["f2"], "max_per": {"director": 1}, "boost": {"f7": 3.0}}
    before = models[1].recommend("5")
    for model in models:
        model.observe({"5": ["f4"], "new": ["f8", "f9"]})
    assert not np.allclose(before["score"], models[1].recommend("5")["score"])
    same(*(model.recommend(["5", "new", "nobody"], **rules) for model in models))
    same(*(model.recommend() for model in models))
    same(*(model.rank(["f1", "f2", "f3"], "5") for model in models))
    pd.testing.assert_frame_equal(*(model.similar("f1", **rules) for model in models))


def test_the_commands_and_the_server_need_no_torch(lively, folder, same, ask):
    with without_torch("recommend", folder, "--user", "5", "--json") as run:
        same(pd.DataFrame(json.load(run.stdout)), exact(lively, "5"))
    with without_torch("explain", folder, "--user", "5") as run:
        assert (run.wait(), b"needs a full install" in run.stderr.read()) == (1, True)

    with without_torch("serve", folder, "--port", "0", "--json") as server:
        try:
            port = int(json.loads(server.stdout.readline())["url"].rpartition(":")[2])
            same(pd.DataFrame(ask(port, "/recommend?user=5")[1]), exact(lively, "5"))
            assert ask(port, "/similar?item=f1")[1][0]["similar"] == lively.similar("f1").similar[0]
            assert ask(port, "/observe?user=5&item=f4", "POST") == (200, {})
            later = pd.DataFrame(ask(port, "/recommend?user=5")[1])
            status, refusal = ask(port, "/explain?user=5")
            assert (status, "need torch" in refusal["error"]) == (400, True)
        finally:
            server.kill()
    same(later, exact(Recommender.load(folder), "5"))
    assert len(Recommender.load(folder).data.events) == len(lively.data.events) + 1


def test_a_save_keeps_an_export_one_and_forgets_in_all_of_it(folder, same):
    model = Recommender.load(folder).forget("5")
    model.save(folder)
    assert Exported.load(folder).recommend("5")["fallback"].all()
    assert "5" not in set(pd.read_parquet(folder / "user_vectors.parquet")["user"])
    model.save(folder, histories=False)
    assert pd.read_parquet(folder / "user_vectors.parquet").empty
    same(*(x.load(folder).recommend(histories=["f3", "f4"]) for x in (Exported, Recommender)))


@pytest.mark.parametrize("cause", ["the extra onnx", "other files", "no export"])
def test_what_stops_the_model_does_not_stop_the_vectors(
    model, tmp_path, warned, monkeypatch, cause
):
    if cause == "the extra onnx":
        monkeypatch.setitem(sys.modules, "onnx", None)
    elif cause == "other files":
        (tmp_path / "notes.txt").write_text("mine")
    else:
        model.save(tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    written = model.export(tmp_path)
    assert [cause in message for message in warned()] == [True]
    assert {x: x.read_bytes() for x in tmp_path.iterdir() if x not in written} == before
    with pytest.raises(InputError, match=r"no export|not an hsrec-geo model"):
        Exported.load(tmp_path)


def test_a_damaged_export_is_refused(folder):
    next(folder.glob("export.encoder.*")).write_bytes(b"")
    with pytest.raises(InputError, match="does not match its checksum"):
        Exported.load(folder)
