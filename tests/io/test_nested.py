"""Records that hold a list of events or of items."""

import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hsrec_geo import InputError
from hsrec_geo.io import Schema, read_events

ROWS = [("ann", "1", 10), ("ann", "2", 10), ("bo", "3", 20)]
BASKETS = [("ann", [1, 2], 10), ("cy", [], 15), ("bo", [3], 20)]
SHAPES = {
    "events": lambda user, items, time: {
        "user": user,
        "time": 0,
        "events": [{"item": item, "time": time} for item in items],
    },
    "items beside parameters": lambda user, items, time: {
        "user_id": user,
        "timestamp": time,
        "params": [{"key": "page", "value": {"text": "home"}}],
        "items": [{"item_id": item, "item_name": "Tea"} for item in items] or None,
    },
    "within records": lambda user, items, time: {
        "customer": {"id": user},
        "time": time,
        "cart": {"products": [{"id": item} for item in items]},
    },
    "lists of values": lambda user, items, time: {
        "user": user,
        "item_ids": items,
        "timestamps": [time] * len(items),
        "tags": ["a", "b", "c"],
    },
    "two levels": lambda user, items, time: {
        "user": user,
        "orders": [{"time": time, "lines": [{"sku": item} for item in items]}],
    },
}


def rows(source, schema=None):
    events = read_events(source, schema)
    seconds = (events.time // 10**9).tolist()
    return list(zip(events.user.to_pylist(), events.item.to_pylist(), seconds, strict=True))


@pytest.mark.parametrize("shape", SHAPES)
def test_each_entry_is_an_event(write, tmp_path, shape):
    records = [SHAPES[shape](*basket) for basket in BASKETS]
    pq.write_table(table := pa.Table.from_pylist(records), tmp_path / "t.parquet")
    lines = write("\n".join(map(json.dumps, records)), "t.jsonl")
    array = write(json.dumps(records), "t.json")
    for source in (
        lines,
        array,
        tmp_path / "t.parquet",
        pd.DataFrame(records),
        pl.DataFrame(table),
    ):
        assert rows(source) == ROWS
    first = read_events(lines)
    assert first.report.dropped[0]["count"] == 1
    assert rows(array, first.schema) == ROWS


def test_a_list_may_mix_numbers_and_text():
    frame = pd.DataFrame({"user": ["ann"], "items": [[7, "A7"]], "time": 1})
    assert rows(frame) == [("ann", "7", 1), ("ann", "A7", 1)]


def test_a_plain_item_column_leaves_the_lists_alone():
    frame = pd.DataFrame({"user": ["ann"], "item": "a", "time": 1, "shown": [[{"sku": "b"}] * 2]})
    assert rows(frame) == [("ann", "a", 1)]


def test_several_lists_are_a_question():
    record = {"user": "ann", "time": 1, "bought": [{"sku": "a"}], "shown": [{"sku": "b"}]}
    frame = pd.DataFrame([record])
    with pytest.raises(InputError, match=r'several lists of items \("bought", "shown"\)'):
        rows(frame)
    assert rows(frame, Schema(item_column="shown.sku")) == [("ann", "b", 1)]


def test_an_error_names_the_row_of_the_record():
    events = [[{"item": 1, "time": "1"}] * 3, [{"item": 2, "time": "soon"}]]
    with pytest.raises(InputError, match='row 2: time "soon"'):
        rows(pd.DataFrame({"user": ["ann", "bo"], "events": events}))
