"""Kept encodings against the encoder itself."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from hsrec_geo import Exported, Recommender
from hsrec_geo.nn.recency import time_bucket
from hsrec_geo.ranking import kept, vectors
from hsrec_geo.serving import ask

SECOND = 10**9


@pytest.fixture(scope="module")
def saved(fit, randomise, tmp_path_factory):
    model = fit(epochs=1, clock=True, baskets=True, max_length=8)
    randomise(model.model, 0.1)
    model._accept(model.trained.snapshot()).export(folder := tmp_path_factory.mktemp("kept"))
    return folder


def count_read(model, monkeypatch):
    """The list of how many histories each call of the encoder reads."""
    network, read = model.trained.scorer.network, []
    encode = network.encode
    monkeypatch.setattr(network, "encode", lambda query: read.append(len(query)) or encode(query))
    return read


@pytest.mark.parametrize("kind", [Recommender, Exported])
def test_only_what_has_changed_is_read_again(saved, kind, same, monkeypatch):
    plain, model = Recommender.load(saved), kind.load(saved)
    model = model.warm_up() if kind is Recommender else model
    read = count_read(model, monkeypatch)
    same(model.recommend(), plain.recommend())
    assert read == []
    for own in (model, plain):
        own.observe({"5": ["f4"], "new": ["f8"]})
    same(model.recommend(), plain.recommend())
    assert sum(read) == 2
    for request in ({"cart": ["f1"]}, {"at": "2091-01-01"}, {"histories": ["f2"]}):
        same(model.recommend("7", **request), plain.recommend("7", **request))
    assert sum(read) == 5


def test_the_users_who_were_last_active_are_kept(saved, monkeypatch):
    model = Recommender.load(saved)
    query = ask(model.trained)
    order = np.argsort(-query.events.time[query.end - 1], kind="stable")
    monkeypatch.setattr(vectors, "MOST_EVENTS", query.length[order[:3]].clip(max=8).sum())
    read = count_read(model.warm_up(), monkeypatch)
    model.recommend(query.ids[order[:3]]), model.recommend(query.ids[order[:5]])
    assert read == [2]


def test_requests_share_a_digest_just_when_they_share_a_bucket(saved):
    edges = (2 ** np.arange(30) - 1) * SECOND
    wait = np.concatenate([edges + step for step in (0, 1, SECOND, -SECOND // 2)]).clip(0)
    query = ask(Recommender.load(saved).trained, "5")[np.zeros(len(wait), int)]
    digest = kept.digests(replace(query, time=query.events.time[-1] + wait), 8)
    bucket = time_bucket(torch.from_numpy(wait), torch.tensor(True)).numpy()
    assert ((digest[:, None] == digest) == (bucket[:, None] == bucket)).all()


def test_nothing_is_kept_of_a_forgotten_user_or_without_histories(saved, tmp_path):
    model = Recommender.load(saved).warm_up()
    theirs, users = kept.digests(ask(model.trained, "5"), 8)[0], len(model.data.users)
    assert theirs in model.trained.scorer.kept.digest
    model.forget("5").export(tmp_path)
    assert model.trained.scorer.kept is None
    digests = Exported.load(tmp_path).trained.scorer.kept.digest
    assert (theirs in digests, len(digests)) == (False, users - 1)
    model.save(tmp_path, histories=False)
    assert Exported.load(tmp_path).trained.scorer.kept is None
