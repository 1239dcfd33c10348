import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.io import Schema, read_events


@pytest.mark.parametrize("name", ["user_pseudo_id", "anonymousId"])
def test_a_mostly_empty_user_column_gives_way(log, name):
    frame = log.assign(**{name: log["user"], "user": log["user"].where(log.index < 12)})
    events = read_events(frame)
    assert (events.schema.user_column, len(events)) == (name, 72)
    events = read_events(frame.assign(user=log["user"].where(log.index < 60)))
    assert (events.schema.user_column, len(events)) == ("user", 72)


def test_dropping_most_events_is_a_question_if_another_column_knows_their_users(log):
    frame = log.assign(browser=log["user"], user=log["user"].where(log.index < 30))
    with pytest.raises(InputError, match=r'empty in 58% .* user_column="browser"'):
        read_events(frame)
    assert len(read_events(frame, Schema(user_column="user"))) == 30


@pytest.mark.parametrize("name", ["parent_asin", "style"])
@pytest.mark.parametrize("side", ["items", "kg"])
def test_the_item_column_is_the_one_that_the_facts_are_about(log, name, side):
    product = "P" + log.pop("item").astype(str)
    frame = log.assign(asin=product.where(log.index % 8 == 0, product + "V"), **{name: product})
    facts = pd.DataFrame({name: product.unique(), "relation": "brand", "tail": "Acme"})
    if (name, side) != ("style", "kg"):
        assert Dataset.from_frames(frame, **{side: facts}).schema.item_column == name


def test_names_may_have_a_word_before_them(log):
    frame = log.set_axis(["billing_email", "properties.product_id", "ts"], axis=1)
    frame = frame.assign(item_quantity=1, average_rating=4, sort_order=1)
    assert read_events(frame).schema.columns == {
        "user": "billing_email",
        "item": "properties.product_id",
        "time": "ts",
        "quantity": "item_quantity",
    }
    with pytest.raises(InputError, match="user_column="):
        read_events(log.rename(columns={"user": "from_user_id"}).assign(to_user_id=1))


def test_sessions_of_articles(log):
    events = read_events(log.set_axis(["session", "aid", "ts"], axis=1))
    assert events.user.to_pylist() == log["user"].tolist()


@pytest.mark.parametrize("guest", ["0", "-1", "Guest", "guest@shop.example"])
def test_an_id_that_stands_for_guests(log, guest):
    frame = log.assign(user=log["user"].where(log.index % 3 > 0, guest), order_id=log.index + 700)
    data = Dataset.from_frames(frame)
    assert (len(data.users), guest in data.users) == (12 + 24, False)
    assert read_events(frame[:1], data.schema).user.to_pylist() == ["guest:order:700"]
    assert guest in Dataset.from_frames(frame, guest_ids="").users


def test_user_0_is_a_user_unless_it_has_many_addresses(log):
    frame = log.assign(user=log.index // 6, order_id=log.index + 700, email=log["user"])
    assert "0" in Dataset.from_frames(frame).users
    frame.loc[:5, "email"] = list("abcdef")
    assert "0" not in Dataset.from_frames(frame).users


def test_a_giant_user_is_a_question():
    frame = pd.DataFrame({"user": [*range(2000), *["till 3"] * 1000], "item": np.arange(3000) % 9})
    with pytest.raises(InputError, match=r'33% of all events.*guest_ids="till 3"'):
        Dataset.from_frames(frame)
    assert len(Dataset.from_frames(frame, guest_ids=["till 3"]).users) == 2000


@pytest.mark.parametrize("heavy", [0, 7, "ann"])
def test_a_small_log_may_have_a_heavy_user(heavy):
    users = [*range(-1, 30), *[heavy] * 200]
    data = Dataset.from_frames(pd.DataFrame({"user": map(str, users), "item": "tea"}))
    assert set(data.users.ids()) == set(map(str, users))


@pytest.mark.parametrize(("filler", "first"), [(0, 500), (-1, 0)])
def test_a_crowd_outside_the_users_numbers_is_guests(filler, first):
    users = [*range(first, first + 30), *[filler] * 20]
    assert len(read_events(pd.DataFrame({"user": users, "item": "tea"}))) == 30


def test_a_schema_without_the_newer_roles_reads_as_it_did(log):
    schema = Schema("user", "item", settled=True)
    frame = log.rename(columns={"timestamp": "dt"}).assign(label=[0, 1] * 36, status="cancelled")
    events = read_events(frame.assign(user="guest", step=-log.index), schema)
    assert events.time is None
    assert events.item.to_pylist() == log["item"].astype(str).tolist()
    assert events.target.all()
