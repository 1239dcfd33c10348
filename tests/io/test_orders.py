import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.io import Schema, read_events


@pytest.mark.parametrize("filler", ["0", "-1", "kein Auftrag", "T-000"])
@pytest.mark.parametrize("times", ["weeks", "minutes", None])
def test_an_id_that_only_fills_the_column_is_no_order(log, filler, times):
    log["order_id"] = np.where(log.index % 3, filler, "T" + log.index.astype(str))
    log["timestamp"] = log["timestamp"] if times == "weeks" else 1_700_000_000 + 60 * log.index
    data = Dataset.from_frames(log, time_column=None if times else "")
    assert data.interactions.step.tolist() == list(range(len(log)))
    assert data.items.ids(data.interactions.item).tolist() == log["item"].astype(str).tolist()


def test_one_users_long_id_is_no_order_and_no_guest(log):
    frame = log[:6].assign(order_id=["x", "x", "a", "b", "x", "x"], user=["u"] * 4 + [None] * 2)
    events = read_events(frame)
    assert events.order.to_pylist() == [None, None, "a", "b"]
    assert events.user.to_pylist() == ["u"] * 4


def test_views_that_carry_their_purchases_order_keep_their_times(log, steps_of):
    frame = log[:4].assign(item=list("abab"), order_id="T1", event=["view"] * 2 + ["buy"] * 2)
    frame["timestamp"] = [10, 20, 30, 31]
    assert steps_of(Dataset.from_frames(frame, target="buy"), "u00") == [["a"], ["b"], ["a", "b"]]


def test_orders_that_each_user_counts_from_one_are_orders(log):
    frame = log.assign(order_no=log.index % 6 // 2 + 1).drop(columns="timestamp")
    assert Dataset.from_frames(frame).summary()["steps"] == 36


def test_the_order_is_found_by_its_values_where_its_usual_column_is_empty(log):
    checkout = log.index // 2
    frame = log.assign(Ref=[f"A{n}" for n in checkout], timestamp=checkout, receipt_number=None)
    frame.loc[:3, "user"] = None
    events = read_events(frame)
    assert events.user[:5].to_pylist() == [*["guest:order:A0"] * 2, *["guest:order:A1"] * 2, "u00"]


def test_cancelled_orders_are_dropped_with_all_their_lines():
    frame = pd.DataFrame({"user": "u", "item": list("abcdefghij"), "order": list("1122334556")})
    frame["Financial Status"] = [
        "paid",
        None,
        "refunded",
        None,
        "paid",
        None,
        "partially_refunded",
    ] + ["paid"] * 3
    frame.loc[4, "Cancelled at"] = "2024-01-05 10:00"
    assert read_events(frame).item.to_pylist() == list("abghij")
    assert len(read_events(frame, Schema(status_column=""))) == 10
    schema = read_events(frame[:2]).schema
    assert read_events(frame, schema).item.to_pylist() == list("abghij")


def test_a_status_that_undoes_most_events_is_a_question(log):
    with pytest.raises(InputError, match='keep them with status_column=""'):
        read_events(log.assign(status=["returned", "returned", "lent"] * 24))
    assert len(read_events(log.assign(status=np.where(log["item"] % 2, "Canceled", "Ended")))) == 72


def test_an_id_that_all_guests_share_is_no_guest(log):
    known = log.index % 2 == 0
    frame = pd.DataFrame({"user": log["user"].where(known), "item": log["item"]})
    events = read_events(frame.assign(order_id=np.where(known, log.index.astype(str), "web")))
    assert events.user.to_pylist() == log["user"][known].tolist()
