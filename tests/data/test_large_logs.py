"""What is done in pieces for a large log gives what is done at once for a small one."""

import numpy as np
import pandas as pd
import pytest
from torch.testing import assert_close

from hsrec_geo import Dataset, InputError
from hsrec_geo.data import slices
from hsrec_geo.io import delimited, streams, table
from hsrec_geo.transforms.splits import latest, unseen

ROWS = 600


@pytest.fixture
def shrink(monkeypatch):
    def shrink():
        monkeypatch.setattr(streams, "_CHUNK_BYTES", 64)
        monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 500)
        monkeypatch.setattr(table, "_MANY_ROWS", 10)
        monkeypatch.setattr(slices, "SLICE_EVENTS", 32)

    return shrink


@pytest.fixture
def lines():
    user, item, time = np.random.default_rng(0).integers([[40], [25], [90]], size=(3, ROWS))
    rows = zip(user, item, time + 1_700_000_000, strict=True)
    return ["user,item,time", *(f"u{u},i{i},{t}" for u, i, t in rows)]


def load(lines, folder, end="\n"):
    (folder / "events.csv").write_bytes(end.join(lines).encode())
    return Dataset.from_files(folder / "events.csv")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "late",
    [
        ['u1,"a, b",1700000003', "u2,é,1700000003"],
        ['u1,"' + "a long\nname " * 200 + '",1700000003'],
        ['u1,"a \\"b\\", c",1700000003'],
        ["a remark", "", "u1,,1700000003", "u1,NULL,1700000003", " u1 , i2 ,1700000004"],
    ],
)
def test_blocks_of_a_file_give_the_same_events_and_report(lines, tmp_path, shrink, late, end):
    lines[400:400] = late
    whole = load(lines, tmp_path, end)
    shrink()
    pieces = load(lines, tmp_path, end)
    assert len(whole.interactions) > ROWS
    assert pieces.to_tables() == whole.to_tables()


@pytest.mark.parametrize(
    ("bad", "message"),
    [("u1,i1,1700000000,4", "row 501: 4 cells"), ("u1,i1,soon", 'row 501: time "soon"')],
)
def test_an_error_in_a_late_block_names_its_row(lines, tmp_path, shrink, bad, message):
    lines[100], lines[500] = "a remark", bad
    shrink()
    with pytest.raises(InputError, match=message):
        load(lines, tmp_path)


def test_slices_of_users_sort_as_pandas_does(lines, tmp_path, shrink):
    shrink()
    data = load(lines, tmp_path)
    wanted = pd.read_csv(tmp_path / "events.csv").sort_values(["user", "time"], kind="stable")
    assert data.users.ids(data.events.user).tolist() == wanted["user"].tolist()
    assert data.items.ids(data.events.item).tolist() == wanted["item"].tolist()
    assert data.events.step.tolist() == wanted.groupby(["user", "time"]).ngroup().tolist()


def test_slices_of_users_split_alike(lines, tmp_path, shrink):
    data = load(lines, tmp_path)

    def masks():
        names = "last-step", "last-event", "80-10-10", "global-time"
        splits = [*map(data.split, names), latest(data, data.interactions.target)]
        return [(x.train, x.valid, x.test, unseen(data.interactions, x.valid)) for x in splits]

    whole = masks()
    shrink()
    assert_close(masks(), whole)
