"""An event is held once, however it came, and a forgotten user stays so."""

import copy
import tempfile
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.cli import main
from hsrec_geo.store import read_folder

START, DAY = 1_700_000_003, 86_400
MIDNIGHT = START // DAY * DAY


def log(*rows):
    return pd.DataFrame(list(rows), columns=["user", "item", "time"][: len(rows[0])])


def popular(*rows):
    return Recommender("popular").fit(Dataset.from_frames(log(*rows)))


def held(model):
    data, found = model.data, defaultdict(str)
    events = data.interactions
    for user, item in zip(data.users.ids(events.user), data.items.ids(events.item), strict=True):
        found[user] += item
    return dict(found)


TIMED = [("u", "a", START), ("u", "b", START + 7), ("v", "c", START), ("v", "d", START + 9)]
UNTIMED = [row[:2] for row in TIMED]


def test_the_logged_event_replaces_the_observed_one_and_later_ones_stay_later(tmp_path):
    popular(*TIMED).observe({"u": ["c", "d"], "new": ["a"]}).save(tmp_path)
    week = log(("u", "a", START + 50), ("u", "c", START + 60), ("new", "a", START + 70))
    model = Recommender.load(tmp_path).update(week).update(week)
    assert held(model) == {"u": "abacd", "v": "cd", "new": "a"}
    assert model.data.interactions.time[-1] == (START + 70) * 10**9


def test_a_log_replaces_an_event_that_was_observed_by_a_finer_clock():
    model = popular(*TIMED).observe(log(("u", "c", START + 50.25)))
    assert held(model.update(log(("u", "c", START + 50))))["u"] == "abc"


def test_an_older_event_of_the_same_item_does_not_replace_an_observed_one():
    model = popular(*TIMED).observe({"u": ["c"]}).update(log(("u", "c", START - 100)))
    assert held(model)["u"] == "cabc"


def test_a_history_that_is_sent_with_times_does_not_double_observed_events(fit, events, same):
    model = fit("sasrec")
    own = events[events["user"] == "5"]
    whole = pd.concat([own, log(("5", "f1", 1_900_000_000))])
    expected = model.recommend(histories=whole)
    same(model.observe({"5": ["f1"]}).recommend(histories=whole), expected)


def test_update_never_flips_the_seen_filter_and_duplicate_rows_are_no_repeats():
    doubled = Dataset.from_frames(log(*TIMED, *TIMED))
    model = Recommender("popular").fit(doubled)
    assert (doubled.summary()["repeats"], model.model.config.filter_seen) == (0, True)
    model.update(log(*(("u", "a", START + 10 * n) for n in range(1, 9))))
    assert model.model.config.filter_seen


@pytest.mark.parametrize("first", [TIMED, UNTIMED])
def test_a_table_without_times_is_added_once(first):
    one, other = log(("u", "c"), ("v", "a")), log(("u", "d"))
    model = popular(*first).update(one).update(other).update(one)
    assert held(model) == {"u": "abcd", "v": "cda"}


def test_a_growing_table_without_times_adds_only_its_new_rows():
    rows = [("u", "c"), ("u", "a"), ("v", "a"), ("u", "c"), ("v", "b")]
    model = popular(*UNTIMED).update(log(*rows[:3])).update(log(*rows))
    assert held(model) == {"u": "abcac", "v": "cdab"}
    assert held(model.update(log(*UNTIMED, *rows, ("v", "d")))) == {"u": "abcac", "v": "cdabd"}


def test_one_user_who_repeats_their_last_item_is_no_overlap():
    model = popular(*UNTIMED).update(log(("u", "b"), ("v", "a"), ("v", "b")))
    assert held(model) == {"u": "abb", "v": "cdab"}


@pytest.mark.parametrize("first", [TIMED, UNTIMED])
def test_each_call_adds_its_event_unless_it_has_the_key_of_an_earlier_one(first, tmp_path):
    model = popular(*first)
    for key in (None, None, None, "k1", "k1", "k2"):
        model.observe({"new": ["a"]}, key=key)
    model.save(tmp_path)
    again = Recommender.load(tmp_path).observe({"new": ["a"]}, key="k2")
    assert held(again)["new"] == "a" * 5
    assert held(again.observe({"u": ["a", "b", "c"]}))["u"] == "abc"


def test_a_date_does_not_make_a_second_purchase_the_first():
    days = [("u", "a", MIDNIGHT), ("u", "b", MIDNIGHT + DAY)]
    model = popular(*days).observe(log(days[1]))
    assert held(model) == {"u": "abb"}
    whole = log(*days, days[1])
    assert held(model.observe(whole).update(whole)) == {"u": "abb"}


def test_an_old_log_brings_back_no_forgotten_user_but_new_events_do(tmp_path):
    popular(*TIMED).observe({"u": ["c"]}).forget("u").save(tmp_path)
    whole = log(*TIMED, ("u", "d", START + 40), ("u", "c", START + 50))
    model = Recommender.load(tmp_path).update(whole).update(whole).observe(whole[:2])
    assert (held(model), "u" in model.data.users) == ({"v": "cd"}, False)
    assert held(model.update(log(("u", "c", START + 60))))["u"] == "c"


def test_without_times_a_whole_log_brings_back_only_new_events():
    model = popular(*UNTIMED).forget("u").update(log(*UNTIMED))
    assert held(model) == {"v": "cd"}
    assert held(model.update(log(*UNTIMED, ("u", "d")))) == {"v": "cd", "u": "d"}


def test_known_users_are_forgotten_wholly_and_unknown_ones_named(fit, events, tmp_path, warned):
    model = fit("hsrec-paper", epochs=1)
    number, last = model.data.users.indices("5")[0], events.query("user == '5'")["time"].max()
    model.forget(["nobody", "5"]).save(tmp_path)
    stored = read_folder(tmp_path)
    assert warned() == ['Unknown, so not forgotten: "nobody"']
    assert "5" not in stored.tables["users"]["id"].to_pylist()
    assert last * 10**9 not in stored.tensors["cutoff/time"]
    for name in ("users.weight", "known_users", "cutoff/time", "cutoff/ties"):
        assert not stored.tensors[name][number].any()


def test_a_save_does_not_undo_another(tmp_path):
    popular(*TIMED).save(tmp_path / "m")
    slow, fast = Recommender.load(tmp_path / "m"), Recommender.load(tmp_path / "m")
    fast.forget("u").save(tmp_path / "m")
    fast.observe({"v": ["a"]}).save(tmp_path / "m")
    with pytest.raises(InputError, match="has changed since this model was read"):
        slow.save(tmp_path / "other/../m")
    assert held(Recommender.load(tmp_path / "m")) == {"v": "cda"}


def test_training_that_is_overtaken_is_kept_aside_without_erased_users(
    tmp_path, monkeypatch, capsys
):
    def update(model, *args, real=Recommender.update, **kwargs):
        Recommender.load("m").forget("u").save("m")
        return real(model, *args, **kwargs)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Recommender, "update", update)
    popular(*TIMED).save("m")
    log(("v", "a", START + 99)).to_csv("week.csv", index=False)
    assert main(["train", "week.csv", "--from", "m", "--out", "m"]) == 1
    (aside,) = Path().glob("m-unsaved-*")
    assert aside.name in capsys.readouterr().err
    assert [held(Recommender.load(folder)) for folder in ("m", aside)] == [
        {"v": "cd"},
        {"v": "cda"},
    ]


USERS = st.sampled_from("uvwx")


class Shop(RuleBasedStateMachine):
    """A shop reports some events as they happen, logs all, and repeats any call."""

    def __init__(self):
        super().__init__()
        self.model, self.did = popular(*TIMED), {"u": "ab", "v": "cd"}
        self.items, self.clock, self.folder = (
            list("abcd"),
            START + 10,
            tempfile.TemporaryDirectory(),
        )
        self.log, self.sent, self.unsent, self.calls = list(TIMED), len(TIMED), {}, []

    def teardown(self):
        self.folder.cleanup()

    def call(self, name, *args, **kwargs):
        self.calls.append((name, args, kwargs))
        getattr(self.model, name)(*args, **kwargs)

    @rule(user=USERS, data=st.data(), how=st.sampled_from(["list", "table", "log"]))
    def act(self, user, data, how):
        self.clock += 1
        event = user, data.draw(st.sampled_from(self.items)), self.clock
        self.log.append(event)
        if how == "log":
            return self.update(everything=False)
        self.did[user] = self.did.get(user, "") + event[1]
        self.unsent[self.clock] = True
        if how == "list":
            return self.call("observe", {user: [event[1]]}, key=str(self.clock))
        return self.call("observe", log(event))

    @rule(everything=st.booleans())
    def update(self, everything):
        for user, item, time in self.log[self.sent :]:
            if not self.unsent.pop(time, False):
                self.did[user] = self.did.get(user, "") + item
        self.call("update", log(*self.log[0 if everything else self.sent - 1 :]))
        self.sent = len(self.log)

    @precondition(lambda self: self.calls)
    @rule(data=st.data())
    def retry(self, data):
        name, args, kwargs = data.draw(st.sampled_from(self.calls))
        getattr(self.model, name)(*args, **kwargs)

    @precondition(lambda self: len(self.items) < 8)
    @rule()
    def add_items(self):
        self.items.append(chr(ord(self.items[-1]) + 1))
        self.call("add_items", pd.DataFrame({"item": self.items[-1:]}))

    @rule(user=st.sampled_from("uwx"))
    def forget(self, user):
        self.model.forget(user)
        self.did.pop(user, None)

    @rule()
    def save_and_load(self):
        self.model.save(self.folder.name)
        self.model = copy.deepcopy(Recommender.load(self.folder.name))

    @invariant()
    def holds_who_did_what(self):
        assert held(self.model) == self.did


TestShop = Shop.TestCase
TestShop.settings = settings(
    max_examples=30, stateful_step_count=25, deadline=None, derandomize=True
)
