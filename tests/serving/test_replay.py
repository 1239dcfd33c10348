"""An event in a folder's journal reaches every model of that folder once."""

import shutil
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from hsrec_geo import Dataset, InputError, Recommender, store
from hsrec_geo.store.journal import JOURNAL, Event, Journal

START = 1_700_000_003
ROWS = [("u", "a", START), ("u", "b", START + 7), ("v", "c", START), ("v", "d", START + 9)]


def log(*rows):
    return pd.DataFrame(list(rows), columns=["user", "item", "time", "type"][: len(rows[0])])


def trained(*rows, name="popular", **reading):
    return Recommender(name, epochs=1).fit(Dataset.from_frames(log(*rows), **reading))


def held(model):
    data, found = (model if isinstance(model, Recommender) else Recommender.load(model)).data, {}
    events = data.interactions
    for user, item in zip(data.users.ids(events.user), data.items.ids(events.item), strict=True):
        found[user] = found.get(user, "") + item
    return found


def post(folder, *events, key=None):
    """As a server that starts, takes one request, and is killed."""
    with closing(Journal(folder)) as journal:
        Recommender.load(folder).record(journal, [([Event(*x) for x in events], key)])


@pytest.fixture
def folder(tmp_path):
    trained(*ROWS).save(tmp_path / "model")
    return tmp_path / "model"


def test_a_replay_in_batches_gives_what_one_observe_for_each_request_gives(model, events, tmp_path):
    model.save(tmp_path)
    random, calls, time = np.random.default_rng(0), [], int(events["time"].max())
    for number in range(60):
        user, items = str(random.integers(76, 84)), random.choice(events["item"], 1 + number % 2)
        key, time = f"k{random.integers(50)}", time + 60
        if number % 3:
            calls.append(([Event(user, item) for item in items], key))
            model.observe({user: items}, key=key)
        else:
            calls.append(([Event(user, item, time) for item in items], key))
            model.observe(log(*((user, item, time) for item in items)), key=key)
    with closing(Journal(tmp_path)) as journal:
        Recommender.load(tmp_path).record(journal, calls)
    loaded, users = Recommender.load(tmp_path), list(map(str, range(76, 84)))
    assert held(loaded) == held(model)
    pd.testing.assert_frame_equal(loaded.recommend(users), model.recommend(users), atol=1e-4)


@pytest.mark.parametrize("width", [3, 2], ids=["timed", "untimed"])
def test_a_model_trained_anew_takes_over_the_events_that_its_log_lacks(tmp_path, width):
    rows = [row[:width] for row in [*ROWS, ("u", "a", START + 20), ("w", "b", START + 30)]]
    trained(*rows[:4]).save(tmp_path)
    for event in [("u", "a"), ("u", "a"), ("w", "b", START + 30.5), ("v", "c"), ("gone", "d")]:
        post(tmp_path, event)
    trained(*rows, ("gone", "d", START + 31)[:width]).forget("gone").save(tmp_path)
    assert held(tmp_path) == {"u": "abaa", "v": "cdc", "w": "b"}


def test_forgetting_leaves_no_byte_of_a_user_who_is_only_in_the_journal(folder):
    model = Recommender.load(folder)
    post(folder, ("ann@example.org", "a"), ("u", "c"))
    assert b"ann@" in (folder / JOURNAL).read_bytes()
    model.forget("ann@example.org").save(folder)
    assert held(folder) == {"u": "abc", "v": "cd"}
    assert not any(b"ann@" in file.read_bytes() for file in folder.iterdir())


def test_a_folder_that_is_saved_without_histories_keeps_no_user_in_its_journal(folder):
    post(folder, ("ann@example.org", "a"))
    Recommender.load(folder).save(folder, histories=False)
    assert b"ann@" not in (folder / JOURNAL).read_bytes()


def test_a_kill_between_saving_and_erasing_doubles_nothing(folder):
    post(folder, ("u", "c"))
    before = (folder / JOURNAL).read_bytes()
    Recommender.load(folder).save(folder)
    (folder / JOURNAL).write_bytes(before)
    assert held(folder)["u"] == "abc"


def test_a_load_that_a_save_overtakes_misses_nothing(folder, monkeypatch):
    def overtaken(*args, **kwargs):
        monkeypatch.undo()
        found = store.load_model(*args, **kwargs)
        Recommender.load(folder).save(folder)
        return found

    post(folder, ("u", "c"))
    monkeypatch.setattr(store, "load_model", overtaken)
    assert held(folder)["u"] == "abc"


@pytest.mark.parametrize("copied", [False, True])
def test_an_open_journal_follows_a_folder_that_is_replaced(folder, tmp_path, copied):
    with closing(Journal(folder)) as journal:
        server = Recommender.load(folder)
        server.record(journal, [([Event("u", "c")], None), ([Event("u", "d")], None)])
        source = shutil.copytree(folder, tmp_path / "new") if copied else folder
        Recommender.load(source).save(tmp_path / "new")
        server.record(journal, [([Event("u", "a")], None)])
        shutil.rmtree(folder)
        (tmp_path / "new").rename(folder)
        server.record(journal, [([Event("u", "b")], None)])
    assert held(server)["u"] == held(folder)["u"] == "abcdab"


def test_event_types_are_kept_and_checked(tmp_path):
    trained(*((*x, "view" if x[1] == "a" else "buy") for x in ROWS), target="buy").save(tmp_path)
    post(tmp_path, ("w", "a", None, "view"), ("w", "b"))
    assert Recommender.load(tmp_path).data.interactions.target[-2:].tolist() == [False, True]
    with pytest.raises(InputError, match="did you mean 'view'"):
        post(tmp_path, ("w", "a", None, "viewed"))


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (("u", "z"), 'unknown item "z"'),
        (("undefined", "a"), "no one user"),
        (("u", "a", None, "view"), "have no types"),
        (("u", "a", "soon"), "time"),
        (("u", "a", 9 * 10**9), "future"),
        (("u", "a"), "every event a time"),
    ],
)
def test_what_observe_would_skip_is_refused_with_its_whole_request(folder, event, reason):
    with pytest.raises(InputError, match=reason):
        post(folder, ("v", "a", START + 20), event)
    assert held(folder) == {"u": "ab", "v": "cd"}


def test_a_model_of_user_ids_refuses_strangers(tmp_path):
    trained(*ROWS, name="bpr").save(tmp_path)
    with pytest.raises(InputError, match="needs user ids"):
        post(tmp_path, ("new", "a"))


def test_a_damaged_journal_is_not_passed_over(folder):
    (folder / JOURNAL).write_bytes(b"no database" * 100)
    with pytest.raises(InputError, match=r"journal\.sqlite: .* move it away"):
        Recommender.load(folder)


class Shop(RuleBasedStateMachine):
    """A server takes events and is restarted, while a job loads, updates, forgets and saves."""

    def __init__(self):
        super().__init__()
        self.temporary = tempfile.TemporaryDirectory()
        self.folder, self.log, self.calls = Path(self.temporary.name), list(ROWS), []
        self.did, self.journal = defaultdict(str, u="ab", v="cd"), Journal(self.folder)
        trained(*ROWS).save(self.folder)
        self.restart()
        self.load()

    def teardown(self):
        self.journal.close()
        self.temporary.cleanup()

    @rule(user=st.sampled_from("uvw"), item=st.sampled_from("abcd"), dated=st.booleans())
    def act(self, user, item, dated):
        time = START + 10 + len(self.log)
        self.log.append((user, item, time))
        self.did[user] += item
        self.calls.append(([Event(user, item, time if dated else None)], str(time)))
        self.server.record(self.journal, self.calls[-1:])

    @precondition(lambda self: self.calls)
    @rule(data=st.data())
    def retry(self, data):
        self.server.record(self.journal, [data.draw(st.sampled_from(self.calls))])

    @rule()
    def restart(self):
        self.journal.close()
        self.server = Recommender.load(self.folder).record(self.journal)

    @rule()
    def load(self):
        self.job = Recommender.load(self.folder)

    @rule(logged=st.booleans())
    def update(self, logged):
        self.job.update(log(*self.log) if logged else None)

    @rule(user=st.sampled_from("uw"))
    def forget(self, user):
        self.job.forget(user).save(self.folder)
        self.did.pop(user, None)

    @rule()
    def save(self):
        self.job.save(self.folder)

    @invariant()
    def the_folder_holds_who_did_what(self):
        assert held(self.folder) == self.did


TestShop = Shop.TestCase
TestShop.settings = settings(
    max_examples=6, stateful_step_count=20, deadline=None, derandomize=True
)
