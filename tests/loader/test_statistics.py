import pytest

from hsrec_geo.loader import Statistics


def test_counts_leave_out_users_and_items_without_events(histories_of):
    found = Statistics.of(histories_of([[9, 1, 2, 1], [], [1, 2]]))
    assert (found.events, found.items, found.mean_length) == (6, 3, 3)


@pytest.mark.parametrize(
    ("items", "steps", "targets", "share"),
    [
        pytest.param([[1, 2, 1, 1]], None, None, 0.5, id="returns"),
        pytest.param([[1, 2], [2, 1]], None, None, 0, id="another user's item"),
        pytest.param([[1, 1, 2, 1]], [[0, 0, 1, 2]], None, 0.25, id="twice in one order"),
        pytest.param([[1, 1, 1, 2]], None, [[0, 1, 0, 1]], 0, id="viewed, then bought"),
    ],
)
def test_repeat_share(histories_of, items, steps, targets, share):
    assert Statistics.of(histories_of(items, steps, targets)).repeat_share == share


@pytest.mark.parametrize(
    ("items", "step", "low", "high"),
    [
        pytest.param([[2, 1]] * 200, [0, 0], 0.9, 1, id="always one order"),
        pytest.param([[1, 2], [1, 2], [2, 1], [2, 1]] * 50, [0, 0], 0.45, 0.55, id="either order"),
        pytest.param([[1, 2]] * 3, [0, 0], 0.5, 0.55, id="too few to tell"),
        pytest.param([[1, 2]] * 200, [0, 1], 0.5, 0.5, id="no ties"),
    ],
)
def test_tie_agreement(histories_of, items, step, low, high):
    assert low <= Statistics.of(histories_of(items, [step] * len(items))).tie_agreement <= high
