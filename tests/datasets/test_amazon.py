import json

import pytest

from hsrec_geo import Dataset, InputError

ROWS = [
    ("A1", "007", 5.0, 1400000000),
    ("A1", "B2", 2.0, 1300000000),
    ("A2", "007", 4.0, 1350000000),
]
EVENTS = [("A1", "B2", 2), ("A1", "007", 5), ("A2", "007", 4)]
REVIEWS = "".join(
    json.dumps({"overall": r, "reviewerID": u, "asin": i, "style": {u: i}, "unixReviewTime": t})
    + "\n"
    for u, i, r, t in ROWS
)
META_2014 = """\
{'asin': '007', 'title': "Ann's &amp; Bo's", 'brand': 'A&amp;B', 'categories': [['Toys', 'Kites'], ['Toys']], 'related': {'also_bought': ['B2']}}
{'asin': 'B2', 'categories': [['Toys']]}
{'asin': 'unsold', 'brand': 'Other', 'categories': [['Toys']]}
"""  # noqa: E501
META_2018 = """\
{"category": ["Toys", "Kites"], "title": "Ann's &amp; Bo's", "brand": "A&amp;B", "asin": "007"}
{"category": ["Toys"], "brand": "", "also_buy": ["007"], "fit": null, "asin": "B2"}
{"category": ["Toys"], "brand": "", "asin": "B2"}
"""


@pytest.mark.parametrize(
    ("name", "events", "metadata"),
    [
        ("reviews_Toys_5.json.gz", REVIEWS, META_2014),
        ("ratings_Toys.csv", "".join(f"{u},{i},{r},{t}\n" for u, i, r, t in ROWS), META_2014),
        ("Toys_5.json.gz", REVIEWS, META_2018),
        ("Toys.json", REVIEWS, META_2018),
        ("Toys.csv", "".join(f"{i},{u},{r},{t}\n" for u, i, r, t in ROWS), META_2018),
    ],
    ids=range(5),
)
def test_every_layout_gives_the_same_data(folder, facts_of, events_of, name, events, metadata):
    data = Dataset.load(folder({name: events, "meta_Toys.json.gz": metadata}))
    assert events_of(data) == EVENTS
    assert data.interactions.time[0] == 1300000000 * 10**9
    assert dict(zip(data.items.ids(), data.titles, strict=True)) == {
        "007": "Ann's & Bo's",
        "B2": None,
    }
    assert facts_of(data) == {
        ("007", "brand", "brand:A&B"),
        ("007", "category", "category:Toys"),
        ("007", "category", "category:Kites"),
        ("B2", "category", "category:Toys"),
    }


def test_the_metadata_of_another_category_is_not_used(folder):
    data = Dataset.load(folder({"Toys_5.json": REVIEWS, "meta_Books.json": META_2018}))
    assert not len(data.facts)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"Books_5.json": REVIEWS}, 'several categories \\("Books", "Toys"\\).*root='),
        ({"meta_Toys.json": "{'asin': 'unsold'}"}, "meta_Toys.json describes no item"),
        ({"meta_Toys.json": "{'asin': 'B2', 'title': str(1)}"}, "line 1: .* is not a product"),
        ({"meta_Toys.json": META_2018 + '{"category": ["To'}, "line 4: .* is not a product"),
        ({"Toys_5.json": REVIEWS[:-20]}, "Toys_5.json cannot be read"),
        ({"Toys_5.json": '{"user_id": "A1"}'}, "holds no reviews"),
    ],
)
def test_bad_files_are_named(folder, files, message):
    with pytest.raises(InputError, match=message):
        Dataset.load(folder({"Toys_5.json": REVIEWS} | files))


def test_a_cut_off_archive_is_named(folder):
    place = folder({"Toys_5.json": REVIEWS, "meta_Toys.json.gz": META_2018})
    path = place / "meta_Toys.json.gz"
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"meta_Toys\.json\.gz cannot be read"):
        Dataset.load(place)


def test_amazon_book_is_linked_cut_to_its_core_and_rid_of_rare_entities(folder, facts_of):
    books = ["01", "02", "03", "04", "05", "unlinked"]
    pairs = [(f"U{user}", book) for user in range(5) for book in books] + [("U0", "06")]
    triples = [f"m.{book}\tgenre\tm.novel" for book in books[:5]] + [
        *(f"m.ann\twrote\tm.{book}" for book in ("01", "02", "03")),
        # Bo's third book is too rarely read, and Cy's third has no reader at all.
        *(f"m.bo\twrote\tm.{book}" for book in ("04", "05", "06")),
        *(f"m.cy\twrote\tm.{book}" for book in ("04", "05", "07")),
        *(f"m.{book}\tunlisted\tm.thing" for book in books[:5]),
    ]
    graph = {
        "KG/link.kg": "".join(f"0{book}\tm.0{book}\r\n" for book in range(1, 8)),
        "KG/hop1.kg": "\n".join(triples[1:]),
        "KG/extra.kg": triples[0],
        "KG/relation.kg": "genre\nwrote\n",
    }
    ratings = "".join(f"{user},{book},5.0,1400000000\n" for user, book in pairs)
    root = folder({"ratings_Books.csv": ratings, "Amazon-book-KG.zip": graph})
    data = Dataset.load("amazon-book", root=root)
    assert repr(data) == "Dataset(5 users, 5 items, 25 events, 8 facts)"
    assert facts_of(data) == {(book, "genre", "m.novel") for book in books[:5]} | {
        ("m.ann", "wrote", book) for book in books[:3]
    }
    assert data.report.dropped[0] == {"what": "events", "count": 5, "why": "the item has no link"}
