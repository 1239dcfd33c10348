import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.datasets.files import among, lines, scan
from hsrec_geo.io import streams

ROWS = [(f"i{number}", f"é{number % 3}") for number in range(40)]
KGAT = {"train.txt": "0 1 2\n", "test.txt": "0 3\n"}
ZIPPED = KGAT | {"kg_final.txt.zip": {"kg_final.txt": "1 0 4\n2 0 4\n"}}
REVIEW = '{"reviewerID": "u", "asin": "a", "overall": 5, "unixReviewTime": 1}\n'


@pytest.mark.parametrize("chunk", [7, 64, 10_000])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_rows_and_lines_do_not_depend_on_where_blocks_end(folder, monkeypatch, chunk, end):
    monkeypatch.setattr(streams, "_CHUNK_BYTES", chunk)
    text = ["item\tkind", *map("\t".join, ROWS)]
    path = folder({"t.gz": "\ufeff" + end.join(text)}) / "t.gz"
    assert list(lines(path)) == list(enumerate(text, 1))
    kept = scan(path, ["kind", "item"], among("kind", ["é1"]), headed=True)
    assert kept["item"].to_pylist() == [item for item, kind in ROWS if kind == "é1"]
    assert len(scan(path, ["first", "second"])) == len(text)


@pytest.mark.parametrize(
    "files",
    [
        ZIPPED,
        KGAT | {"valid.txt.gz": "0 4\n"},
        {"ratings_Toys.csv.gz": "u,a,5,1\n"},
        {"Toys_5.json.gz": REVIEW},
        {"shop.inter.gz": "user_id:token\titem_id:token\nu\ta\n"},
    ],
    ids=lambda files: list(files)[-1],
)
def test_a_packed_file_that_lacks_its_last_bytes_is_refused(folder, files):
    path = folder(files) / list(files)[-1]
    assert len(Dataset.load(path.parent).users) == 1
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(InputError, match=f"{path.name} cannot be read.* cut off"):
        Dataset.load(path.parent)
