import pandas as pd
import pytest

from hsrec_geo import Dataset, Recommender
from hsrec_geo.evaluation import Cases


def clicks(sessions, first=0):
    rows = [(f"s{first + n}", item) for n, items in enumerate(sessions) for item in items]
    return pd.DataFrame(rows, columns=["session_id", "item_id"])


def test_every_prefix_of_a_given_test_session_is_a_case():
    data = Dataset.from_splits(clicks(["abc"] * 20), test=clicks(["abca", "cb"], first=20))
    split = data.split("sessions")
    cases, events = Cases.of(data, split.test, every_prefix=True), data.interactions
    found = [
        "".join(data.items.ids([*events.item[start:end].tolist(), item]))
        for start, end, item in zip(
            cases.histories.start, cases.histories.end, cases.item, strict=True
        )
    ]
    assert found == ["ab", "abc", "abca", "cb"]
    assert (split.train.sum(), split.valid.sum(), split.before_test.sum()) == (54, 4, 60)


@pytest.mark.parametrize("timed", [True, False])
def test_the_latest_sessions_are_held_out_and_the_others_learned(timed):
    log = clicks(["abcd", "efgh"] * 50)
    data = Dataset.from_frames(log.assign(time=1_700_000_000 + log.index) if timed else log)
    split = data.split("sessions")
    tested = set(data.users.ids(data.interactions.user[split.test]))
    assert (tested, split.by_clock) == ({f"s{n}" for n in range(90, 100)}, timed)
    model = Recommender(dim=8, epochs=2, filter_seen=False).fit(split)
    result = model.evaluate(split)
    assert (result["valid"]["users"], result["test"]["users"]) == (27, 30)
    assert result["test"]["full"]["mrr@10"] == 1
    assert model.model.popularity.sum() == 360 + timed  # The first click is before any request.
