import itertools

import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.data import fact_types


def events(*items):
    return pd.DataFrame({"user": "7", "item": items, "time": range(len(items))})


def kg(*facts):
    return pd.DataFrame([fact.split() for fact in facts], columns=["head", "relation", "tail"])


def links(*pairs):
    return pd.DataFrame([pair.split() for pair in pairs], columns=["item", "entity"])


def stated(data):
    """The graph's facts as text, with items in brackets."""
    found = []
    for source, name, destination in fact_types(data.graph):
        for head, tail in data.graph[source, name, destination].edge_index.T.tolist():
            head, tail = (
                f"[{data.items.ids(node)}]" if kind == "item" else data.entities.ids(node)
                for kind, node in [(source, head), (destination, tail)]
            )
            found.append(f"{head} {data.relations[name]} {tail}")
    return sorted(found)


@pytest.mark.parametrize("seed", range(5))
def test_the_graph_holds_each_fact_once(seed):
    rng = np.random.default_rng(seed)
    nodes = ["[a]", "[b]", "[c]", "x", "y"]
    rows = [(*rng.choice(nodes, 2), rng.choice(["r", "s"])) for _ in range(60)]
    facts = kg(*(f"{h.strip('[]')} {r} {t.strip('[]')}" for h, t, r in rows))
    data = Dataset.from_frames(events("a", "b", "c"), facts)
    assert data.graph.validate()
    assert stated(data) == sorted({f"{h} {r} {t}" for h, t, r in rows if h != t})


def test_user_item_and_entity_7_stay_apart_and_the_doubt_is_reported():
    data = Dataset.from_frames(events("7", "8"), kg("7 director 7", "8 director 7"))
    assert stated(data) == ["[7] director 7", "[8] director 7"]
    assert data.graph.num_nodes == 4
    (note,) = data.report.notes
    assert '"director"' in note
    assert "links=" in note


def test_numbers_are_items_where_the_relation_shows_it():
    data = Dataset.from_frames(events("7", "8"), kg("8 sequel_of 7", "ann directed 8"))
    assert stated(data) == ["[8] sequel_of [7]", "ann directed [8]"]


def test_a_rare_namesake_is_not_the_item():
    facts = kg("Up set_in Chicago", *(f"Up set_in town{number}" for number in range(20)))
    assert "[Up] set_in Chicago" in stated(Dataset.from_frames(events("Up", "Chicago"), facts))


def test_links_settle_which_entities_are_items():
    data = Dataset.from_frames(
        events("1", "2", "3", "4", "5"),
        kg("2 by 1", "3 cites 2", "4 by 1"),
        links=links("1 2", "2 3", "5 2", "3 99"),
    )
    assert stated(data) == ["4 by 1", "[1] by 1", "[2] cites [1]", "[2] cites [5]", "[5] by 1"]
    assert data.report.notes == ['Links that name an unknown entity (1): "99"']
    assert data.summary()["items_with_facts"] == 3


def test_no_graph_at_all():
    data = Dataset.from_frames(events("a"))
    assert data.graph["entity"].num_nodes == 0
    assert data.summary()["triples"] == data.summary()["items_with_facts"] == 0


@pytest.mark.parametrize("table", [None, links("B01 m.2")])
def test_a_graph_that_matches_no_item_shows_both_sides(table):
    with pytest.raises(InputError, match=r'matches no item.*"m\.1".*"B01".*links='):
        Dataset.from_frames(events("B01"), kg("m.1 by m.9"), links=table)


def test_relation_names_are_made_safe_and_stay_distinct():
    names = ["film.genre", "film/genre", "film__genre", "interact", "+"]
    data = Dataset.from_frames(events("a"), kg(*(f"a {name} x" for name in names)))
    assert sorted(data.relations.values()) == sorted(names)
    assert all(name.isidentifier() and "__" not in name for name in data.relations)
    assert "interact" not in data.relations


def test_placeholders_make_no_facts():
    data = Dataset.from_frames(events("a"), kg("a by N/A", "a by by:Unknown", "a by Nan_Goldin"))
    assert stated(data) == ["[a] by Nan_Goldin"]
    assert sum(loss["count"] for loss in data.report.dropped if loss["what"] == "facts") == 2


@pytest.mark.parametrize(
    "text",
    [
        "a\ttype\tfilm\nb\ttype\tbook\n",
        "a type film\nb type book\n",
        "object,subject,predicate,weight\nfilm,a,type,1\nbook,b,type,1\n",
        "thing,how,what\na,type,film\nb,type,book\n",
    ],
)
def test_layouts_of_triples(write, text):
    data = Dataset.from_files(events("a", "b"), write(text, "kg.txt"))
    assert stated(data) == ["[a] type film", "[b] type book"]


def test_triples_need_three_columns():
    with pytest.raises(InputError, match="needs the columns head, relation, tail"):
        Dataset.from_frames(events("a"), links("a x"))


def test_an_entity_that_becomes_an_item_brings_its_facts():
    data = Dataset.from_frames(events("1"), kg("1 by 3", "2 by 3", "1 sequel 2"))
    assert stated(data) == ["2 by 3", "[1] by 3", "[1] sequel 2"]
    assert stated(data.extend(events("2", "3"))) == ["[1] by 3", "[1] sequel [2]", "[2] by 3"]


def test_links_are_remembered():
    data = Dataset.from_frames(events("1"), kg("m1 by x", "m2 by x"), links=links("1 m1", "2 m2"))
    later = data.extend(events("2", "3"), kg("m1 in y", "3 by x"))
    assert stated(later) == ["[1] by x", "[1] in y", "[2] by x", "[3] by x"]


def test_numbers_are_items_where_chance_cannot_explain_it():
    ids = [str(number) for number in range(1000, 9000, 1000)]
    facts = kg(
        *(f"{a} goes_with {b}" for a, b in itertools.pairwise(ids)),
        "1000 follower_count 2000",
    )
    found = stated(Dataset.from_frames(events(*ids), facts))
    assert found[:2] == ["[1000] follower_count 2000", "[1000] goes_with [2000]"]


def test_what_is_said_of_director_3_is_not_said_of_film_3():
    films = [f"{film} director {film % 6}" for film in range(20)]
    facts = kg(*films, *(f"{director} lives_in Rome" for director in range(6)))
    assert "3 lives_in Rome" in stated(Dataset.from_frames(events(*map(str, range(20))), facts))
