import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError

EVENTS = pd.DataFrame({"user": "u", "item": ["0"], "time": 0})


def load(options=None, **columns):
    frame = pd.DataFrame(columns)
    return Dataset.from_frames(EVENTS, items=frame.assign(item=frame.index), **options or {})


def values(data, relation):
    """The labels that each item has under a relation, in the order of the items."""
    found = [[] for _ in range(len(data.items))]
    for item, entity in data.graph["item", relation, "entity"].edge_index.T.tolist():
        found[item].append(data.label("entity", entity))
    return [sorted(labels) for labels in found]


def test_a_film_table(write):
    path = write(
        "movieId,title,genres,plot,url,Language\n"
        "0,Heat,Action|Crime,A thief and a detective circle each other for three hours,x/0,en\n"
        "1,Big,Comedy | Action,A boy wakes up one morning in the body of a man,x/1,en\n"
        "2,,(no genres listed),Nobody has yet written down what happens in this one,x/2,en\n",
        "films.csv",
    )
    data = Dataset.from_files(EVENTS, items=path)
    assert [data.label("item", item) for item in range(3)] == ["Heat", "Big", "2"]
    assert values(data, "genres") == [["Action", "Crime"], ["Action", "Comedy"], []]
    assert data.summary()["item_columns"] == {
        "movieId": "id",
        "title": "title",
        "genres": "facts",
        "plot": "text",
        "url": "left out: one-off values",
        "Language": "left out: the same for all items",
    }
    assert [loss["what"] for loss in data.report.dropped] == ["cells", *["columns"] * 2]
    assert data.texts[1] == "A boy wakes up one morning in the body of a man"


def test_movielens_layout(write):
    path = write("0::Heat, The (1995)::Action|Crime\n1::Big (1988)::Action\n", "movies.dat")
    data = Dataset.from_files(EVENTS, items=path)
    assert data.titles.tolist() == ["Heat, The (1995)", "Big (1988)"]
    assert values(data, "column_3") == [["Action", "Crime"], ["Action"]]


@pytest.mark.parametrize(
    "cells",
    [
        ["a, b", "b", "a"],
        ["a;b", "b", "a"],
        ["a > b", "b", "a"],
        ["['a', 'b']", '["b"]', "['a']"],
        [["a", "b"], ["b"], ["a", None]],
    ],
)
def test_cells_with_several_values(cells):
    assert values(load(moods=cells), "moods") == [["a", "b"], ["b"], ["a"]]


def test_commas_in_names_do_not_split():
    names = ["Lee, Ann", "Lee, Ann", "Lee, Bo", "Acme, Inc."]
    assert values(load(maker=names), "maker") == [[name] for name in names]


@pytest.mark.parametrize("cell", ["N/A", "unknown", "(no genres listed)", "\\N", "-", "NULL"])
def test_placeholders_make_no_facts_and_are_reported(cell):
    data = load(brand=["Acme", "Acme", cell, cell])
    assert values(data, "brand") == [["Acme"], ["Acme"], [], []]
    assert data.report.dropped == [
        {"what": "cells", "count": 2, "why": f'placeholders in "brand" ("{cell}")'}
    ]


@pytest.mark.parametrize("prices", [[1, 2.5, 30, 4000], ["1 €", "2,50 €", "30 €", "4.000 €"]])
def test_numbers_become_bins_that_later_items_share(prices):
    data = load(price=prices)
    later = data.extend(items=pd.DataFrame({"item": ["8", "9"], "Price": [29.9, 10**6]}))
    low, high = ["under 30"], ["30 and over"]
    assert values(later, "price") == [low, low, high, high, low, high]


def test_bins_are_ordered_and_even():
    prices = np.random.default_rng(0).lognormal(3, 1, 800)
    data = load(price=prices)
    item, entity = data.graph["item", "price", "entity"].edge_index.numpy()
    in_order = entity[prices[data.items.ids(item).astype(int)].argsort()]
    assert np.count_nonzero(np.diff(in_order)) == 7
    assert np.abs(np.bincount(entity) - 100).max() <= 10


def test_codes_dates_and_flags():
    data = load(
        makerId=[10, 10, 11, 12],
        released=["1990-05-01", "1991-01-01", "2001-01-01", "2020-01-01"],
        organic=[True, False, True, False],
        gtin13=[4006381333931 + number for number in range(4)],
    )
    assert values(data, "makerId") == [["10"], ["10"], ["11"], ["12"]]
    assert values(data, "released") == [["under 2001"]] * 2 + [["2001 and over"]] * 2
    assert values(data, "organic") == [["yes"], [], ["yes"], []]
    assert "gtin13" not in data.relations


def test_a_usual_relation_is_kept_for_items_to_come():
    assert values(load(Director=["Ann", "Bo"]), "Director") == [["Ann"], ["Bo"]]


def test_a_value_is_never_taken_for_an_item_or_for_another_column():
    data = load(brand=["0", "0", "1"], category=["1", "0", "0"])
    assert data.entities.ids().tolist() == ["brand:0", "brand:1", "category:0", "category:1"]


def test_the_id_column_is_the_one_that_matches_the_events():
    frame = pd.DataFrame({"product_id": ["p", "q"], "sku": ["0", "1"]})
    assert Dataset.from_frames(EVENTS, items=frame).items.ids().tolist() == ["0", "1"]
    with pytest.raises(InputError, match=r'matches no event.*"p", "q".*"0"'):
        Dataset.from_frames(EVENTS, items=frame[["product_id"]])


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("available", [True, False, None]),
        ("sell", ["Yes", "NO", ""]),
        ("stock", [12, 0, None]),
        ("status", ["In stock", "Discontinued", "N/A"]),
        ("discontinued", [0, 1, None]),
    ],
)
def test_availability(column, cells):
    data = load({"available_column": column}, **{column: cells})
    assert data.available.tolist() == [True, False, True]
    assert not data.relations


def test_availability_is_updated_by_a_later_table():
    data = load({"available_column": "live"}, live=[1, 0], title=["A", "B"])
    later = data.extend(items=pd.DataFrame({"item": ["1", "0"], "live": [1, 0]}))
    assert (data.available.tolist(), later.available.tolist()) == ([True, False], [False, True])
    assert later.titles.tolist() == ["A", "B"]
    assert later.extend(items=pd.DataFrame({"item": ["0"]})).available.tolist() == [False, True]


def test_a_named_availability_column_must_be_readable():
    with pytest.raises(InputError, match='row 2: status "soon" is neither yes nor no'):
        load({"available_column": "status"}, status=["active", "soon"])
    with pytest.raises(InputError, match='no column "state"'):
        load({"available_column": "state"}, status=["active"])
    with pytest.raises(InputError, match="give items="):
        Dataset.from_frames(EVENTS, available_column="status")


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("in_stock", [True, False, None]),
        ("In stock?", ["1", "0", "backorder"]),
        ("Variant Inventory Qty", [12, 0, 3]),
        ("is_deleted", ["no", "yes", "no"]),
        ("discontinued_at", [None, "2024-01-05", None]),
        ("product_state", ["active", "draft", "active"]),
        ("lieferbar", ["ja", "nein", None]),
        ("Lagerbestand", [4, 0, 1]),
        ("Lager", ["in stock", "sold out", "preorder"]),
    ],
)
def test_availability_is_found_unless_it_is_turned_off(column, cells):
    assert load(**{column: cells}).available.tolist() == [True, False, True]
    assert load({"available_column": ""}, **{column: cells}).available.all()


def test_every_column_of_availability_must_agree():
    data = load(published=[1, -1, 1, 1], in_stock=[1, 1, 0, 1], stock=[5, 5, 0, 0])
    assert data.available.tolist() == [True, False, False, True]


def test_what_only_looks_like_availability():
    data = load(published=[1999, 2005], status=["Released", "Rumored"], stock=[0, 0], live=[1, 0])
    assert data.available.all()
    with pytest.raises(InputError, match=r'"clearance" is neither yes nor no.*available_column=""'):
        load(status=["discontinued", "clearance"])
    with pytest.raises(InputError, match='published "soon" is neither'):
        load(published=["1", "0", "soon"])
    with pytest.raises(InputError, match="no item that is available"):
        load(active=[0, 0])


@pytest.mark.parametrize(
    ("column", "cells", "first"),
    [
        ("authors", ["Ann Lee, Bo Ray, Jr.", "Cy Poe"], ["Ann Lee", "Bo Ray, Jr."]),
        ("authors", ["Lee, Ann", "Poe, Cy Allan"], ["Lee, Ann"]),
        ("tags", ["summer, cotton", "winter, wool"], ["cotton", "summer"]),
        ("categories", ["Home > Mugs, Gifts", "Office"], ["Gifts", "Home", "Mugs"]),
        ("category", ["Home > Mugs|Gifts", "Office"], ["Gifts", "Home", "Mugs"]),
        ("categories", ["Food, Drink & Tobacco > Tea", "Office"], ["Food, Drink & Tobacco", "Tea"]),
    ],
)
def test_cells_are_parted_as_a_person_would(column, cells, first):
    assert values(load(**{column: cells}), column)[0] == first


def test_addresses_of_images_are_no_facts():
    data = load(
        cover=["a/none.png"] * 2 + ["b.JPG?v=2"], thumb=["https://x.example/1"] * 2 + [None]
    )
    assert not data.relations
