import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.datasets import synthetic
from hsrec_geo.transforms import SPLITS, for_use


def random_data(seed, users=25):
    """Short histories with many ties, and views among the purchases."""
    rng = np.random.default_rng(seed)
    user, item, time = rng.integers([users, 9, 12], size=(150, 3)).T
    frame = pd.DataFrame({"user": user, "item": item, "time": time})
    return Dataset.from_frames(frame.assign(event=rng.choice(["buy", "view"], 150)), target="buy")


def histories(data):
    """For each user, a list of (position, time, is a target)."""
    events, found = data.interactions, {}
    for position, user in enumerate(events.user.tolist()):
        event = position, int(events.time[position]), bool(events.target[position])
        found.setdefault(user, []).append(event)
    return found.values()


def marked(split):
    return [mask.nonzero().flatten().tolist() for mask in (split.train, split.valid, split.test)]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("name", "unit"), [("last-event", 0), ("last-step", 1)])
def test_leaving_the_last_out(seed, name, unit):
    data, train, valid, test = random_data(seed), [], [], []
    for history in histories(data):
        units = sorted({event[unit] for event in history if event[2]})
        second, last = units[-2:] if len(units) >= 3 else (np.inf, np.inf)
        train += [event[0] for event in history if event[unit] < second]
        valid += [event[0] for event in history if event[unit] == second and event[2]]
        test += [event[0] for event in history if event[unit] == last and event[2]]
    assert test
    assert marked(data.split(name)) == [train, valid, test]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("users", [1, 3, 25])
def test_80_10_10_holds_out_two_tenths_of_each_users_targets(seed, users):
    data, train, valid, test = random_data(seed, users), [], [], []
    for history in histories(data):
        targets = [event for event in history if event[2]]
        if len(targets) < 3:
            train += [position for position, *_ in history]
            continue
        tenth = max(1, len(targets) // 10)
        test += [position for position, *_ in targets[-tenth:]]
        valid += [position for position, *_ in targets[-2 * tenth : -tenth]]
        # Views at the time of the first held-out target go too, unless a learned one shares it.
        learned, first = targets[-2 * tenth - 1], targets[-2 * tenth]
        unit = 0 if learned[1] == first[1] else 1
        train += [event[0] for event in history if event[unit] < first[unit]]
    assert test
    assert marked(data.split("80-10-10")) == [train, valid, test]


@pytest.mark.parametrize(
    ("length", "sizes"), [(2, [2, 0, 0]), (3, [1, 1, 1]), (19, [17, 1, 1]), (100, [80, 10, 10])]
)
def test_80_10_10_rounds_down_but_not_to_nothing(length, sizes):
    data = Dataset.from_frames(pd.DataFrame({"user": "u", "item": range(length)}))
    assert [len(part) for part in marked(data.split("80-10-10"))] == sizes


def test_a_protocol_says_whether_it_keeps_steps_whole_even_without_ties():
    data = Dataset.from_frames(pd.DataFrame({"user": "u", "item": range(20)}))
    assert [name for name in SPLITS if data.split(name).whole_steps] == ["last-step", "global-time"]
    assert for_use(data).whole_steps


@pytest.mark.parametrize("seed", range(4))
def test_global_time_trains_on_nobodys_future(seed):
    data = random_data(seed)
    times = sorted(time for history in histories(data) for _, time, target in history if target)
    cuts = [times[int(0.8 * len(times))], times[int(0.9 * len(times))], np.inf]
    expected = [[], [], []]
    for history in histories(data):
        expected[0] += [position for position, time, _ in history if time < cuts[0]]
        for part in (1, 2):
            due = [e for e in history if e[2] and history[0][1] < e[1]]
            due = [e for e in due if cuts[part - 1] <= e[1] < cuts[part]]
            expected[part] += [position for position, time, _ in due if time == due[0][1]]
    split = data.split("global-time")
    assert marked(split) == expected
    time = data.interactions.time
    assert time[split.train].max() < time[split.valid | split.test].min()


@pytest.mark.parametrize("seed", range(3))
def test_an_order_is_held_out_whole_whatever_the_order_of_its_rows(seed):
    frame = pd.DataFrame({"user": "u", "item": list("abcdef"), "order": [1, 2, 2, 3, 3, 3]})
    data = Dataset.from_frames(frame.assign(time=frame.index).sample(frac=1, random_state=seed))
    items = data.items.ids(data.interactions.item)
    assert ["".join(sorted(items[part])) for part in marked(data.split())] == ["a", "bc", "def"]


@pytest.mark.parametrize("seed", range(4))
def test_for_use_holds_back_only_last_steps(seed):
    data = random_data(seed)
    train, valid, test = marked(for_use(data, seed))
    held = 0
    for history in histories(data):
        positions = [position for position, *_ in history]
        if set(positions) <= set(train):
            continue
        held += 1
        last = max(time for _, time, target in history if target)
        assert [p for p in positions if p in train] == [p for p, t, _ in history if t < last]
        assert [p for p in positions if p in valid] == [p for p, t, x in history if x and t == last]
        assert any(target for _, time, target in history if time < last)
    assert (held, test) == (3, [])


def test_for_use_is_seeded_and_bounded():
    data = Dataset.from_frames(synthetic(users=21_000, mean_length=3)[0])
    first, again, other = (for_use(data, seed).valid for seed in (0, 0, 1))
    assert first.sum() == 2_000
    assert first.equal(again)
    assert not first.equal(other)


@pytest.mark.parametrize("name", SPLITS)
def test_one_event_is_never_a_target(name):
    split = Dataset.from_frames(pd.DataFrame({"user": [1, 2], "item": 1})).split(name)
    assert not (split.valid | split.test).any()


def test_an_unknown_split_lists_the_known():
    with pytest.raises(
        InputError, match="last-step, last-event, global-time, 80-10-10, sessions, given"
    ):
        random_data(0).split("random")
