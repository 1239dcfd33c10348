import pandas as pd
import pytest

from hsrec_geo import Dataset

SHOPIFY = """\
Handle,Title,Vendor,Option1 Value,Variant SKU,Variant Barcode,Image Src,Status
top,Top,Mill,S,T-S,11,a.jpg,active
top,,,M,T-M,,,
top,,,,,,b.jpg,
coat,Coat,Loom,S,C-S,12,c.jpg,draft
coat,,,M,C-M,13,,
"""
WOOCOMMERCE = """\
ID,SKU,Name,Published,Brand,Parent
40,mug,Mug,1,Kiln,
41,mug-s,Mug S,1,,mug
42,,Cup,-1,Clay,
43,cup-s,Cup S,1,,id:42
44,cup-l,Cup L,1,Other,id:42
"""


def load(items, bought):
    return Dataset.from_frames(pd.DataFrame({"user": "u", "item": bought}), items=items)


def facts(data, relation):
    pairs = data.graph["item", relation, "entity"].edge_index.T.tolist()
    return sorted(f"{data.items.ids(item)} {data.label('entity', tail)}" for item, tail in pairs)


def on_sale(data):
    return data.items.ids()[data.available].tolist()


def test_variants_take_what_only_their_products_first_row_says(write):
    data = load(write(SHOPIFY), ["T-M"])
    assert facts(data, "Vendor") == ["C-M Loom", "C-S Loom", "T-M Mill", "T-S Mill"]
    assert data.titles.tolist() == ["Coat", "Coat", "Top", "Top"]
    assert on_sale(data) == ["T-M", "T-S"]
    assert on_sale(load(write(SHOPIFY), ["top"])) == ["top"]


def test_variations_inherit_from_the_parent_that_they_name(write):
    data = load(write(WOOCOMMERCE), ["41"])
    assert facts(data, "Brand") == ["40 Kiln", "41 Kiln", "42 Clay", "43 Clay", "44 Other"]
    assert on_sale(data) == ["40", "41"]
    alone = write("ID,Brand,Parent\n41,,mug\n")
    assert facts(data.extend(items=alone), "Brand") == facts(data, "Brand")


@pytest.mark.parametrize(
    ("more", "kept"),
    [
        ({}, "pq"),
        ({"size": ["S", "M", "S"], "price": [1, 2, 1]}, "pq"),
        ({"price": [1, 2, 1]}, "q"),
        ({"brand": ["Old", "New", "New"]}, "q"),
        ({"updated_at": ["2024-02-01", "2024-01-01", "2024-01-01"]}, "p"),
    ],
)
def test_several_rows_are_a_list_or_variants_or_revisions(more, kept):
    items = pd.DataFrame({"item": ["a", "a", "b"], "genre": ["p", "q", "p"], **more})
    items = pd.concat([items, items[2:].assign(item="c", genre="r")])
    assert facts(load(items, ["a"]), "genre") == [*(f"a {genre}" for genre in kept), "b p", "c r"]
