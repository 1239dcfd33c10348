import pandas as pd
import pytest

from hsrec_geo import Dataset
from hsrec_geo.data import Corpus

EVENTS = pd.DataFrame({"user": "u", "item": list("abcd")})
ITEMS = pd.DataFrame(
    {
        "item": list("abcd"),
        "title": list("ABCD"),
        "brand": ["Old", "Old", "New", "New"],
        "price": [1, 2, 30, 40],
        "organic": [True, True, False, False],
        "in_stock": True,
    }
)


def said(data, item):
    facts = data.facts
    tails = facts.tail[facts.head == data.items.indices([item])[0]]
    return sorted(data.entities.ids(tails - len(data.items)))


def saved(data):
    return Corpus.from_tables(*data.to_tables())


def test_a_row_replaces_what_the_items_row_said_before():
    data = saved(Dataset.from_frames(EVENTS, items=ITEMS))
    row = ITEMS[:1].assign(title="Z", brand="New", price=35, organic=False, in_stock=False)
    later = data.extend(items=row)
    assert said(later, "a") == ["brand:New", "price:30 and over"]
    assert said(later, "b") == said(data, "b")
    assert (later.titles[0], later.available.tolist()) == ("Z", [False, True, True, True])
    assert later.graph.edge_types == data.graph.edge_types


def test_an_emptied_cell_takes_back_but_a_missing_column_does_not():
    data = Dataset.from_frames(EVENTS, items=ITEMS)
    later = data.extend(items=pd.DataFrame({"item": ["a"], "Brand": None, "title": None}))
    assert said(later, "a") == ["organic:yes", "price:under 30"]
    assert later.titles[0] is None


@pytest.mark.parametrize("first", ["kg", "items", "both"])
def test_triples_stay_even_if_they_look_like_cells(first):
    tails = ["brand:Old", "brand:Own", "Acme"]
    tables = {"kg": pd.DataFrame({"head": "a", "relation": "brand", "tail": tails})}
    tables["items"] = ITEMS[["item", "brand"]]
    early = {name: table for name, table in tables.items() if first in (name, "both")}
    data = Dataset.from_frames(EVENTS, **early)
    data = saved(data).extend(**{name: tables[name] for name in tables.keys() - early.keys()})
    for brand in ("New", "Newer"):
        data = saved(data).extend(items=pd.DataFrame({"item": ["a", "b"], "brand": brand}))
        assert said(data, "a") == sorted([*tails, f"brand:{brand}"])
        assert said(data, "b") == [f"brand:{brand}"]
