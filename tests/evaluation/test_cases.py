import pandas as pd
import pytest
import torch

from hsrec_geo import Dataset
from hsrec_geo.evaluation import Cases


def spell(data, cases):
    """Each case's history, and its targets in alphabetical order."""
    histories = cases.histories
    return [
        (
            "".join(data.items.ids(histories.events.item[start:end].numpy())),
            "".join(sorted(data.items.ids(cases.item[cases.row == row].numpy()))),
        )
        for row, (start, end) in enumerate(zip(histories.start, histories.end, strict=True))
    ]


@pytest.mark.parametrize(
    ("name", "part", "expected", "tied"),
    [
        ("last-step", "test", [("abc", "de"), ("ed", "a")], [False, False]),
        ("last-step", "valid", [("a", "bc"), ("e", "d")], [False, False]),
        ("last-event", "test", [("abcde", "d"), ("ed", "a")], [True, False]),
        ("last-event", "valid", [("abcd", "e"), ("e", "d")], [True, False]),
    ],
)
def test_a_history_ends_where_the_held_out_events_begin(orders, name, part, expected, tied):
    data = orders("a bc ded", "a b", "e d a")
    cases = Cases.of(data, getattr(data.split(name), part))
    assert spell(data, cases) == expected
    assert cases.tied.tolist() == tied


def test_the_order_of_a_held_out_orders_rows_changes_no_case(orders):
    for data in (orders("a b cde"), orders("a b ecd")):
        assert spell(data, Cases.of(data, data.split("last-step").test)) == [("ab", "cde")]


def test_a_sample_keeps_histories_with_their_targets_and_is_always_the_same(orders):
    data = orders(*(f"{item} x y{item}" for item in "abcdefgh"))
    cases, state = Cases.of(data, data.split("last-step").test), torch.get_rng_state()
    sample = spell(data, cases.sample(3))
    assert len(sample) == 3
    assert set(sample) < set(spell(data, cases))
    assert spell(data, cases.sample(3)) == sample
    assert spell(data, cases.sample(100)) == spell(data, cases)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("name", ["last-step", "last-event", "global-time"])
def test_a_view_at_the_time_of_a_held_out_purchase_is_no_part_of_its_history(name):
    items = "abcdefghij"
    rows = [
        ("u", item, 1_700_000_000 + second, kind)
        for second, item in enumerate(items)
        for kind in ("view", "buy")
    ]
    events = pd.DataFrame(rows, columns=["user", "item", "time", "event_type"])
    data = Dataset.from_frames(events, target="buy")
    split = data.split(name)
    assert spell(data, Cases.of(data, split.valid)) == [("aabbccddeeffgghh", "i")]
    assert spell(data, Cases.of(data, split.test)) == [("aabbccddeeffgghhii", "j")]
