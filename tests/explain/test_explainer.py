from datetime import datetime
from itertools import pairwise

import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.datasets import synthetic

TINY = {"dim": 16, "epochs": 2, "max_length": 12, "learning_rate": 0.02}

# Films that are joined in every way that a path can take, and only in that way.
SPECIAL = [
    ("a", "sequel", "b"),
    ("c", "made.by", "studio:One"),
    ("d", "made.by", "studio:One"),
    ("e", "made.by", "studio:Two"),
    ("studio:One", "based in", "city:Here"),
    ("studio:Two", "based in", "city:Here"),
    ("g", "set in", "city:Here"),
]


@pytest.fixture(scope="module")
def tables():
    events, facts, films = synthetic(users=80, items=96, mean_length=10, repeats=0.2)
    names = dict(zip(events["item"].value_counts().index, "abcdeg", strict=False))
    facts = facts[~facts["head"].isin(names)]
    facts = pd.concat([facts, pd.DataFrame(SPECIAL, columns=facts.columns)])
    return events.replace({"item": names}), facts, films.replace({"item": names})


@pytest.fixture(scope="module")
def data(tables):
    return Dataset.from_frames(*tables)


@pytest.fixture(scope="module")
def model(data):
    return Recommender(**TINY).fit(data)


def through(term, paths):
    return [path for path in paths if getattr(path, "term", "facts") == term]


def total(why, term):
    return sum(path.contribution for path in through(term, why.paths))


def route(path):
    hops = [f"{hop.name}>" if hop.forward else f"<{hop.name}" for hop in path.relations]
    steps = zip(hops[1:], path.nodes[2:], strict=True)
    return " | ".join([path.nodes[1].id, *(f"{hop} | {node.id}" for hop, node in steps)])


@pytest.mark.parametrize("user", ["1", "2", "3", "4"])
def test_the_parts_add_up_to_the_served_score(model, tables, user):
    served = model.rank(tables[2]["item"], user).set_index("item")["score"]
    explanations = model.explain(user, served.index).explanations
    assert max(abs(why.from_paths) for why in explanations) > 0.01
    assert any(why.repeat for why in explanations)
    for why in explanations:
        assert why.score == pytest.approx(served[why.item.id], abs=1e-5)
        assert set(why.terms) == {"sequence", "facts", "people", "words", "repeat", "trend"}
        assert sum(why.terms.values()) == pytest.approx(why.score, abs=1e-4)
        for term in ("facts", "words"):
            assert total(why, term) == pytest.approx(why.terms[term], abs=1e-4)


def test_the_default_items_are_the_recommended_ones(model):
    items = [why.item.id for why in model.explain(5, k=4).explanations]
    assert items == list(model.recommend("5", k=4)["item"])


@pytest.mark.parametrize("user", ["1", "2", "3", "4"])
def test_every_path_is_in_the_users_tables_once(model, tables, user):
    events, facts, films = tables
    known, chosen = set(map(tuple, facts.to_numpy())), set(events.query("user == @user")["item"])
    report = model.explain(user, films["item"])
    for owner in (*report.explanations, *report.history):
        assert len(set(map(route, owner.paths))) == len(owner.paths)
        for path in through("facts", owner.paths):
            assert (path.nodes[0].id, path.nodes[-1]) == (user, owner.item)
            assert path.nodes[1].id in chosen
            assert len(set(path.nodes)) == len(path.nodes)
            for hop, (a, b) in zip(path.relations[1:], pairwise(path.nodes[1:]), strict=True):
                assert ((a.id, hop.name, b.id) if hop.forward else (b.id, hop.name, a.id)) in known


@pytest.mark.parametrize(
    "expected",
    [
        "a | sequel> | b",
        "b | <sequel | a",
        "c | made.by> | studio:One | <made.by | d",
        "c | made.by> | studio:One | based in> | city:Here | <set in | g",
        "c | made.by> | studio:One | based in> | city:Here | <based in | studio:Two | <made.by | e",
    ],
)
def test_a_walk_is_one_path_however_often_it_is_found(model, expected):
    start, end = expected[0], expected[-1]
    (why,) = model.explain(history=[start, start], item=end).explanations
    assert list(map(route, through("facts", why.paths))) == [expected]
    assert total(why, "facts") == pytest.approx(why.terms["facts"], abs=1e-4)


def test_an_item_has_no_path_to_itself_but_a_repeat(model):
    (why,) = model.explain(history=["c"], item="c").explanations
    assert not why.paths
    assert why.repeat


def test_the_papers_view_covers_the_events_that_were_read(model, tables):
    events, _, films = tables
    user = events["user"].value_counts().index[0]
    own, history = events.query("user == @user").tail(12), model.explain(user).history
    assert [event.item.id for event in history] == list(own["item"])
    assert [event.time for event in history] == list(pd.to_datetime(own["time"], unit="s"))
    assert isinstance(history[0].time, datetime)
    assert history[0].item.label == films.set_index("item")["title"][history[0].item.id]
    for event in history:
        assert sum(path.attention for path in event.paths) == pytest.approx(1)
    assert model.explain(history=["a"]).history[0].time is None


@pytest.mark.parametrize("name", ["hsrec-paper", "sasrec"])
def test_a_model_without_path_terms_says_so(data, name):
    report = Recommender(name, **(TINY | {"epochs": 1})).fit(data).explain("1")
    assert "does not score paths" in str(report)
    assert all(event.paths for event in report.history) == (name == "hsrec-paper")
    assert "<html" in report.to_html()


def test_the_model_popular_claims_nothing_of_the_history(data):
    (record,) = Recommender("popular").fit(data).explain("1", k=1).to_records()
    texts = [reason["text"] for reason in record["reasons"] if reason["contribution"]]
    assert texts == ["how often it was chosen in training"]


def test_a_changed_brand_takes_the_old_ones_place_in_the_reasons(tables):
    films = tables[2]
    brands = {"a": "Acme", "b": "Acme", "c": "Zenith", "d": "Zenith"}
    films = films.assign(brand=films["item"].map(brands))
    model = Recommender(dim=8, epochs=1).fit(Dataset.from_frames(tables[0], items=films))

    def cited():
        (why,) = model.explain(history=["a", "c"], item="b").explanations
        return [path.nodes[2].label for path in through("facts", why.paths)]

    assert cited() == ["Acme"]
    model.add_items(pd.DataFrame({"item": ["b"], "brand": ["Zenith"]}))
    assert cited() == ["Zenith"]


def test_bad_requests_are_named(model, tables):
    with pytest.raises(InputError, match='unknown item "typo"'):
        model.explain("1", "typo")
    with pytest.raises(InputError, match="one user"):
        model.explain(history=tables[0])
    with pytest.raises(InputError, match="a user or a history"):
        model.explain()
