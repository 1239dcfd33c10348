import pytest

from hsrec_geo import Dataset, InputError

GRAPH = "0 0 4\n1 0 4\n2 1 3\n4 1 5\n"
FILES = {
    "train.txt": "0 2 0 1\n1 1 \n",
    "test.txt": "0 3\n1 2 0\n2\n",
    "item_list.txt": "org_id remap_id freebase_id\n007 0 m.a\nB1 1 m.b\nB2 2 m.c\nB3 3 m.d\n",
    "relation_list.txt": "org_id remap_id\nhttp://ns.example/book.author 0\nrelated 1\n",
}


@pytest.mark.parametrize(
    "graph", [{"kg_final.txt": GRAPH}, {"kg_final.txt.zip": {"kg_final.txt": GRAPH}}]
)
def test_the_split_and_the_graph(folder, facts_of, events_of, graph):
    data = Dataset.load(folder(FILES | graph))
    split = data.split()
    assert events_of(data, split.train) == [("0", "2"), ("0", "0"), ("1", "1")]
    assert events_of(data, split.valid) == [("0", "1")]
    assert events_of(data, split.test) == [("0", "3"), ("1", "2"), ("1", "0")]
    assert data.titles.tolist() == ["007", "B1", "B2", "B3"]
    assert data.entities.ids().tolist() == ["4", "5"]
    assert facts_of(data) == {
        ("0", "book.author", "4"),
        ("1", "book.author", "4"),
        ("2", "related", "3"),
        ("4", "related", "5"),
    }


def test_the_lists_of_ids_are_optional(folder):
    files = {"train.txt": FILES["train.txt"], "test.txt": FILES["test.txt"], "kg_final.txt": GRAPH}
    assert repr(Dataset.load(folder(files))) == "Dataset(2 users, 4 items, 7 events, 4 facts)"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"test.txt": "0 3\nann,bo\n"}, r'test\.txt, line 2: "ann,bo" is not the numbers'),
        ({"train.txt": "0\n"}, r"train\.txt has no line with a user"),
        ({"item_list.txt": "org_id remap_id\nB1\n"}, r"item_list\.txt, line 2"),
    ],
)
def test_bad_lines_are_named(folder, files, message):
    with pytest.raises(InputError, match=message):
        Dataset.load(folder(FILES | files))


def test_yelps_list_has_no_space_before_its_last_column(folder):
    listed = "org_id remap_id freebase_id\naQw 0aQw\n7b 17b\n-c 2-c\n9d 39d\n"
    data = Dataset.load(folder(FILES | {"item_list.txt": listed}))
    assert data.titles.tolist() == ["aQw", "7b", "-c", "9d"]
