import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from torch_geometric.data import HeteroData

from hsrec_geo import Dataset, InputError, transforms
from hsrec_geo.data import INTERACT, Corpus
from hsrec_geo.store import Contents, read_folder, write_folder

EVENTS = pd.DataFrame({"user": list("uuuvvvw"), "item": ["007", "b", "c", "b", "c", "d", "b"]})
FACTS = pd.DataFrame({"head": list("bcd"), "relation": "by", "tail": list("xxy")})
VECTORS = {"007": [1, 2], "b": [3, 4], "c": [0, 0], "d": [7, 8]}
MATRIX = np.array(list(VECTORS.values()))
IDS, ROWS = ["d", "007", "b"], MATRIX[[3, 0, 1]]
TABLE = pd.DataFrame({"item": IDS, "vector": list(ROWS), "title": "ignored"})


@pytest.fixture
def data():
    return Dataset.from_frames(EVENTS, FACTS)


def vectors(data):
    x = data.graph["item"].x
    assert x.dtype == torch.float32
    return dict(zip(data.items.ids(), x.tolist(), strict=True))


def vectors_of(*rows):
    return pa.table({"item": IDS, "vector": list(rows)})


@pytest.mark.parametrize(
    ("x", "items"),
    [
        (MATRIX, None),
        (MATRIX.tolist(), None),
        (torch.tensor(MATRIX, dtype=torch.bfloat16, requires_grad=True), None),
        (torch.tensor(MATRIX).to_sparse(), None),
        (ROWS, IDS),
        (pd.DataFrame(ROWS), IDS),
        (pd.DataFrame(ROWS, IDS), None),
        (pd.DataFrame(ROWS, IDS, columns=[0, 0]).convert_dtypes(), None),
        (pd.DataFrame(ROWS, pd.Index(IDS, name="key"), columns=["book", "film"]), None),
        (pd.DataFrame(ROWS).assign(sku=IDS), None),
        (TABLE, None),
        (TABLE.set_index("item"), None),
    ],
)
def test_every_form_gives_each_item_its_own_row(data, x, items):
    assert vectors(data.with_features(x, items)) == VECTORS
    assert data.features is None


def test_files(write, tmp_path):
    exported = pa.FixedSizeListArray.from_arrays(ROWS.ravel().astype(np.float32), 2)
    pq.write_table(pa.table({"item": IDS, "vector": exported}), tmp_path / "x.parquet")
    rows = "d,7,8\n007,1,2\nb,3,4\n"
    lines = TABLE.to_json(orient="records", lines=True)
    texts = write("item,p,q\n" + rows), write(rows, "bare.csv"), write(lines, "x.jsonl")
    for path in (tmp_path / "x.parquet", *texts):
        data = Dataset.from_files(EVENTS, features=path)
        assert vectors(data) == VECTORS
        assert data.summary()["items_with_features"] == 3


def test_a_folder_takes_features(write):
    folder = write("1\t10\t5\t1\n1\t20\t4\t2\n", "u.data").parent
    data = Dataset.load(folder, features=pd.DataFrame([[5], [6]], [20, 10]))
    assert vectors(data) == {"10": [6], "20": [5]}


def test_features_are_copied_and_replaced_whole(data):
    x = torch.tensor(MATRIX, dtype=torch.float32)
    data = data.with_features(x)
    x += 1
    assert vectors(data) == VECTORS
    assert data.with_features([[9]], ["c"]).features.tolist() == [[0], [0], [9], [0]]


def test_unknown_items_are_reported(data):
    data = data.with_features(ROWS, ["d", "7", "b"])
    assert vectors(data) == VECTORS | {"007": [0, 0]}
    why = 'the item is not in the catalogue ("7")'
    assert data.summary()["dropped"] == [{"what": "feature rows", "count": 1, "why": why}]


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (transforms.require_facts, ["b", "c", "d"]),
        (lambda data: transforms.k_core(data, 2), ["b", "c"]),
        (lambda data: transforms.entity_core(data, 2), VECTORS),
        (lambda data: transforms.shuffle_facts(data, 3), VECTORS),
        (lambda data: data.split().data.rebuild(), VECTORS),
        (lambda data: data.forget(), VECTORS),
        (lambda data: data.extend(kg=FACTS.assign(relation="in")), VECTORS),
    ],
)
def test_features_set_on_the_graph_stay_with_their_items(data, change, left):
    data.graph["item"].x = torch.tensor(MATRIX)
    assert vectors(change(data)) == {item: VECTORS[item] for item in left}


def test_extending(data):
    news = pd.DataFrame({"user": "w", "item": ["a", "e"]})
    more = pd.DataFrame([[5, 5], [6, 6]], ["e", "b"])
    old = data.with_features(MATRIX)
    assert vectors(old.extend(news)) == VECTORS | {"a": [0, 0], "e": [0, 0]}
    given = {"a": [0, 0], "b": [6, 6], "e": [5, 5]}
    assert vectors(old.extend(news, features=more)) == VECTORS | given
    assert vectors(data.extend(news, features=more)) == {item: [0, 0] for item in VECTORS} | given
    assert vectors(old.extend(features=more[1:])) == VECTORS | {"b": [6, 6]}
    assert vectors(old) == VECTORS
    with pytest.raises(InputError, match="has 1 numbers an item, but the features so far have 2"):
        old.extend(news, features=more[[0]])


def test_an_adopted_graph_brings_its_features():
    graph = HeteroData()
    graph[INTERACT].edge_index = torch.tensor([[0, 0], [0, 10]])
    assert Dataset.from_graph(graph).features is None
    assert graph.node_types == []
    graph["item"].x = torch.arange(12.0).view(12, 1)
    data = Dataset.from_graph(graph)
    graph["item"].x[3] = torch.inf
    assert vectors(data) == {str(item): [item] for item in range(12)}
    assert data.with_features(pd.DataFrame(np.arange(12))).features.equal(data.features)
    with pytest.raises(InputError, match=r'graph\["item"\]\.x .* for the items "3"'):
        Dataset.from_graph(graph)
    for x in ("red", torch.tensor(1), [[1]]):
        graph["item"].x = x
        with pytest.raises(InputError, match=r'graph\["item"\]\.x'):
            Dataset.from_graph(graph)


def test_saving(data, tmp_path):
    def restore(corpus):
        meta, tables = corpus.to_tables()
        write_folder(tmp_path, Contents(meta, {}, tables))
        contents = read_folder(tmp_path)
        return Corpus.from_tables(contents.meta, contents.tables)

    x = torch.rand(3, 4, generator=torch.Generator().manual_seed(0)).T
    assert restore(data).features is None
    assert set(data.to_tables()[1]) == {"users", "items", "entities", "events", "facts", "links"}
    data.graph["item"].x = x
    assert restore(data).features.equal(x)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (torch.ones(3, 2), r"shape \[3, 2\], but 4 items need \[4, D\]"),
        (torch.ones(4), r"shape \[4\]"),
        (torch.ones(4, 0), r"shape \[4, 0\]"),
        (torch.tensor([[1], [torch.nan], [1], [1]]), 'NaN .* for the items "b"'),
        (np.array([[1], [1], [1], [1e300]]), 'too large for float32, for the items "d"'),
        (torch.ones(4, 2) * 1j, "real numbers"),
        (np.ones((4, 2)) * 1j, "real numbers"),
        (np.full((4, 2), "red"), "real numbers .*red"),
        ([[1], [1, 2], [1], [1]], "real numbers"),
    ],
)
def test_a_bad_matrix_is_refused_however_it_comes(data, x, message):
    with pytest.raises(InputError, match=message):
        data.with_features(x)
    data.graph["item"].x = x
    for use in (lambda: data.features, data.forget, data.to_tables):
        with pytest.raises(InputError, match=rf'graph\["item"\]\.x .*{message}'):
            use()
    assert vectors(data.with_features(MATRIX)) == VECTORS


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (pd.DataFrame(MATRIX), "indexed by row numbers"),
        (pd.DataFrame(ROWS, list("xyz")), 'matches no item. Its items are "x", .* are "007"'),
        (pd.DataFrame(ROWS, list("bdb")), 'several rows for "b"'),
        (pd.DataFrame({"item": IDS, "colour": "red"}), 'row 1: colour "red" is not a number'),
        (TABLE[["vector"]], 'needs the columns "item" and "vector"'),
        (TABLE[["item"]], 'needs the columns "item" and "vector"'),
        (TABLE[:0], "has no rows"),
        (vectors_of("[1]", "[2]", "[3]"), "row 1: .* is not a list of numbers"),
        (vectors_of([1], [1, 2], [1, 2]), r'row 1: vector "\[1\]" does not have 2 numbers'),
        (vectors_of([1, 2], None, None), "row 2: .* does not have 2 numbers"),
        (vectors_of([1, 2], [1, None], [1, 2]), 'a gap, .* for the items "007"'),
        (vectors_of(["p"], ["q"], ["r"]), "real numbers"),
        ("absent.parquet", "no such file"),
    ],
)
def test_a_bad_table_is_refused(data, x, message):
    with pytest.raises(InputError, match=message):
        data.with_features(x)
