"""An id is the one that the user means, however it is held or written."""

from decimal import Decimal
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.data import Vocabulary
from hsrec_geo.io.cells import TEXT, to_ids
from hsrec_geo.io.sources import is_table

ONE = UUID("9e3779b9-7f4a-7c15-f39c-c0605cedc835")
SEVEN = [7, "7", 7.0, b"7", Decimal("7.000"), np.int32(7), np.float32(7), np.array(7)]
SEVEN += [torch.tensor(7), torch.tensor(7.0), pa.scalar(7), np.bytes_(b"7"), np.str_("7")]


def users(source):
    return Dataset.from_files(source).users.ids().tolist()


def log(*ids):
    return "user,item,time\n" + "".join(f"{id_},tea,{n + 1}\n" for n, id_ in enumerate(ids))


@pytest.mark.parametrize("seven", SEVEN, ids=repr)
def test_one_id_alone_in_a_list_and_among_others(seven):
    assert to_ids(seven).to_pylist() == to_ids([seven]).to_pylist() == ["7"]
    assert to_ids([seven, "a", None, 2.5]).to_pylist() == ["7", "a", None, "2.5"]


@pytest.mark.parametrize(
    "ids",
    [
        torch.tensor([7, 0]),
        np.array([b"7", b"0"]),
        pd.Index([7.0, 0.0]),
        pl.Series(["7", "0"], dtype=pl.Categorical),
        pa.array(["7", "0"], pa.string_view()),
        pa.array([7, 0], pa.decimal128(38, 9)),
        {7: "a", 0: "b"}.keys(),
    ],
    ids=lambda ids: type(ids).__name__,
)
def test_collections_of_ids(ids):
    assert not is_table(ids)
    assert to_ids(ids).equals(pa.array(["7", "0"], TEXT))


def test_uuids_and_other_bytes():
    for ids in (ONE, [ONE], [ONE.bytes], pa.array([ONE.bytes], pa.uuid())):
        assert to_ids(ids).to_pylist() == [str(ONE)]
    assert to_ids([b"\xff\x01", "é".encode()]).to_pylist() == ["ff01", "é"]


@pytest.mark.parametrize("ids", [[[1, 2]], torch.ones(2, 2), [[1, "a"]], 2.0**60], ids=repr)
def test_what_is_no_id_is_refused(ids):
    with pytest.raises(InputError, match=r"itself a list|too large to be exact"):
        to_ids(ids)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([ONE.bytes], pa.uuid()), str(ONE)),
        (pa.array([ONE.bytes], pa.binary(16)), str(ONE)),
        (pa.array([1040], pa.decimal128(38, 9)), "1040"),
        (pa.array([Decimal("10.50")]), "10.50"),
    ],
)
def test_typed_columns(tmp_path, column, expected):
    table = pa.table({"user": column, "item": ["tea"]})
    pq.write_table(table, tmp_path / "t.parquet")
    frame = pd.DataFrame(table.to_pylist())
    assert users(table) == users(tmp_path / "t.parquet") == users(frame) == [expected]


def test_any_arrow_stream_is_a_table():
    frame = pl.DataFrame({"user": ["ann", "bo", "cy"], "item": ["tea", None, "cup"]})
    frame = frame.with_columns(pl.col("user").cast(pl.Categorical), tags=["a"])
    relation = duckdb.sql("select 'ann' as user, 1 as item union all select 'cy', 2")
    for source in (frame, frame.lazy(), pa.table(frame).to_reader(), relation):
        assert is_table(source)
        assert users(source) == ["ann", "cy"]
    assert not any(map(is_table, ["a.csv", [], ["a"], pd.Series([1]), pa.chunked_array([[1]])]))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["17007.0", "0.0", "", "nan"], ["0", "17007"]),
        (["1040.000000000"], ["1040"]),
        (['"17007,0"', '"5,0"'], ["17007", "5"]),
        (["7", "7.0"], ["7", "7.0"]),
        (["1000.000000", "1000.770000"], ["1000.000000", "1000.770000"]),
        (["007.0"], ["007.0"]),
    ],
)
def test_a_decimal_point_goes_only_if_the_whole_column_has_it(write, written, meant):
    assert users(write(log(*written))) == meant


def test_parts_may_differ_in_their_decimal_points(write):
    assert users([write(log("7.0", ""), "a.csv"), write(log("7", "8"), "b.csv")]) == ["7", "8"]
    assert users([write(log("7.0"), "a.csv"), write(log("7", "7.0"), "b.csv")]) == ["7", "7.0"]


def test_an_id_that_a_spreadsheet_has_cut_short_is_refused(write):
    with pytest.raises(InputError, match=r'row 3: user "4.00638E\+12" has lost digits'):
        users(write(log("1e5", "4.00638E+12")))


MARKS = ["(not set)", "NULL", "null", r"\N", "None", "nan", "NaN", "undefined", "#N/A", "n/a"]
MARKS += ["-", "--", "<NA>", "NaT", "(blank)", "[NULL]", "[deleted]", "(Not Provided)", "#REF!"]


def test_marks_for_no_value_are_empty_cells_and_are_reported(write):
    ids = ["0", "007", "NA", "Nat", "a-b", "nullable"]
    data = Dataset.from_files(write(log(*ids, *MARKS)))
    assert data.users.ids().tolist() == ids
    marks = [loss for loss in data.report.dropped if loss["what"] == "cells"]
    assert [loss["count"] for loss in marks] == [len(MARKS)]
    assert '"(not set)", "NULL"' in marks[0]["why"]


def test_a_plain_word_is_a_mark_only_among_codes(write):
    names = ["Ann", "Bo", "Nan", "Nil", "unknown"]
    assert users(write(log(*names, "NULL", "nan"))) == names
    assert users(write(log("u1", "u2", "unknown"))) == ["u1", "u2"]
    frame = pd.DataFrame({"user": "u", "item": "tea", "event": ["buy", "unknown", "none"]})
    assert len(Dataset.from_frames(frame, target="buy").interactions) == 3


def test_listed_events_are_read_like_those_of_a_table(write):
    model = Recommender("popular").fit(Dataset.from_files(write(log("a", "b", "guest"))))
    model.observe({"c": [" tea ", None, ""], "NULL": ["tea"], "guest": ["tea"]})
    assert model.data.users.ids(model.data.interactions.user).tolist() == ["a", "b", "c"]


def test_a_later_table_of_one_row_keeps_its_user_apart_from_the_twin(write):
    data = Dataset.from_files(write(log("7", "7.0")))
    later = data.extend(write("user,item,time\n7.0,cup,9\n8.0,cup,9\n"))
    assert later.interactions.user.tolist() == [0, 1, 1, 2]
    model = Recommender("popular").fit(data)
    model.observe({"7.0": ["tea"]})
    assert model.data.interactions.user.tolist() == [0, 1, 1]


def test_ids_that_an_earlier_release_stored_stay_reachable(write):
    events = pd.DataFrame({"user": list("aabb"), "item": list("wxyz"), "time": [1, 2, 3, 4]})
    old = {"users": Vocabulary(["17850.0", "NULL"]), "items": Vocabulary(["(not set)", *"xyz"])}
    data = Dataset.from_files(events).rebuild(**old)
    assert data.extend(write(log("17850.0"))).users == data.extend(write(log(17850))).users
    assert data.extend(write(log("17850.0"))).users == data.users
    assert Dataset.from_tables(*data.with_features(np.ones((4, 1))).to_tables()).features.all()

    model = Recommender("popular", filter_seen=True).fit(data)

    def offered(*users, **options):
        return set(model.recommend(*users, **options)["item"])

    assert offered(17850) == offered("17850.0") == offered(histories=["(not set)", "x"]) == {*"yz"}
    assert offered("NULL", deny=write("item\n(not set)\n")) == {"x"}


def test_a_target_may_be_named_as_its_file_writes_it(write):
    path = write("user,item,time,type\na,x,1,2.0\na,y,2,4.0\n")
    for target in ("4.0", "4"):
        assert Dataset.from_files(path, target=target).interactions.target.tolist() == [False, True]
