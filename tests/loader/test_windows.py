import itertools
from dataclasses import replace

import pytest
import torch

from hsrec_geo.loader import WindowLoader
from hsrec_geo.loader.windows import UNTIMED_SHARE
from hsrec_geo.nn import fixed_shapes


def numbered(lengths):
    """Histories in which each event has an item of its own: its number."""
    ends = list(itertools.accumulate(lengths))
    return [list(range(end - length, end)) for length, end in zip(lengths, ends, strict=True)]


@pytest.mark.parametrize("max_length", [1, 2, 5, 50])
@pytest.mark.parametrize("batch_events", [1, 12, 1000])
def test_an_epoch_predicts_every_target_once_from_what_came_just_before(
    histories_of, max_length, batch_events
):
    rows = numbered([1, 2, 0, 5, 6, 7, 11, 23, 1])
    targets = [[item % 4 != 0 for item in row] for row in rows]
    loader = WindowLoader(histories_of(rows, targets=targets), max_length, batch_events, False)
    predicted = []
    for lesson in loader.epoch():
        batch = lesson.batch
        assert batch.item.size(1) <= max_length
        assert torch.equal(lesson.target[batch.real], batch.item[batch.real] + 1)
        for user, item, length in zip(batch.user, batch.item.tolist(), batch.length, strict=True):
            assert item[:length] == [n for n in rows[user] if item[0] <= n < item[0] + length]
        predicted += lesson.target[lesson.counts].tolist()
    assert sorted(predicted) == [item for row in rows for item in row[1:] if item % 4]


@pytest.mark.parametrize("max_length", [1, 5])
def test_from_first_predicts_first_events_too_and_hides_their_times(histories_of, max_length):
    rows = numbered([1, 2, 0, 7, 1])
    predicted = []
    for lesson in WindowLoader(histories_of(rows), max_length, 4, False, from_first=True).epoch():
        user = lesson.batch.user.unsqueeze(1).expand_as(lesson.target)
        predicted += torch.stack([user, lesson.target], dim=2)[lesson.counts].tolist()
        opens = torch.isin(lesson.target[:, 0], torch.tensor([0, 1, 3, 10]))
        assert not lesson.batch.timed[opens].any()
    assert sorted(predicted) == [[user, item] for user, row in enumerate(rows) for item in row]


def test_fixed_shapes_recur_and_teach_the_same(histories_of):
    histories = histories_of(numbered(torch.randint(2, 60, (200,)).tolist()))
    loader, items, taught, shapes = (
        WindowLoader(histories, 20, 150, False),
        torch.arange(99),
        [],
        [],
    )
    for fixed in (False, True):
        torch.manual_seed(1)
        with fixed_shapes(fixed):
            lessons = list(loader.epoch())
        firsts = [x.first_seen(items, 10**5)[x.counts.any(1)].clamp(max=21) for x in lessons]
        seen = [
            first <= x.batch.length[x.counts.any(1), None]
            for first, x in zip(firsts, lessons, strict=True)
        ]
        taught.append([[x.target[x.counts] for x in lessons], seen])
        shapes.append({x.target.shape for x in lessons})
    torch.testing.assert_close(*taught)
    assert len(shapes[1]) < len(shapes[0])


def test_cuts_move_but_spare_a_history_that_fits(histories_of):
    loader = WindowLoader(histories_of(numbered([13, 5])), 4, 1000, False)
    starts = {start for _ in range(30) for start in loader.epoch()[0].batch.item[:, 0].tolist()}
    assert starts == {*range(12), 13}


def test_batches_are_about_as_large_as_asked_and_hardly_padded(histories_of):
    histories = histories_of(numbered(torch.randint(2, 30, (300,)).tolist()))
    lessons = list(WindowLoader(histories, 20, 300, False).epoch())
    assert all(250 < lesson.counts.sum() < 350 for lesson in lessons)
    assert torch.cat([lesson.counts.flatten() for lesson in lessons]).float().mean() > 0.85
    widths = [lesson.counts.size(1) for lesson in lessons]
    assert widths != sorted(widths)


@pytest.mark.parametrize("shuffle", [False, True])
def test_only_events_of_one_step_change_places(histories_of, shuffle):
    histories = histories_of(
        [[0, 1, 2, 3, 4, 5], [6, 7]], [[0, 1, 1, 1, 2, 2], [2, 2]], [[1, 1, 0, 1, 1, 1], [1, 1]]
    )
    loader, orders = WindowLoader(histories, 10, 1000, shuffle), set()
    for _ in range(100):
        (lesson,) = loader.epoch()
        row = lesson.batch.user.tolist().index(0)
        orders.add((int(lesson.batch.item[row, 0]), *lesson.target[row].tolist()))
        assert torch.equal(lesson.batch.kind[row] == 1, lesson.batch.item[row] == 2)
        assert torch.equal(lesson.counts[row], lesson.target[row] != 2)
    permuted = itertools.product(itertools.permutations([1, 2, 3]), itertools.permutations([4, 5]))
    assert orders == ({(0, *a, *b) for a, b in permuted} if shuffle else {(0, 1, 2, 3, 4, 5)})


def test_some_windows_lose_their_times_and_none_gains_any(histories_of):
    histories = histories_of([[0, 1]] * 3000)
    timed = WindowLoader(histories, 5, 10**6, False).epoch()[0].batch.timed
    assert 1 - float(timed.float().mean()) == pytest.approx(UNTIMED_SHARE, abs=0.025)
    untimed = replace(histories, timed=~histories.timed)
    assert not WindowLoader(untimed, 5, 10**6, False).epoch()[0].batch.timed.any()


@pytest.mark.parametrize("shuffle", [False, True])
def test_the_seen_mask_agrees_with_a_loop(histories_of, shuffle):
    rows = [torch.randint(9, (length,)).tolist() for length in (14, 2, 9, 1, 5)]
    steps = [[n // 3 for n in range(len(row))] for row in rows]
    targets = [(torch.rand(len(row)) < 0.7).tolist() for row in rows]
    items = [7, 0, 3, 4, 1, 9]
    for lesson in WindowLoader(histories_of(rows, steps, targets), 4, 10, shuffle).epoch():
        first, events = lesson.first_seen(torch.tensor(items), 10), lesson.histories.events
        for row, position in lesson.batch.real.nonzero().tolist():
            target = lesson.offset[row] + position + 1
            assert events.item[target] == lesson.target[row, position]
            so_far = slice(lesson.histories.start[row], target + 1)
            seen = events.item[so_far][events.target[so_far]].tolist()
            assert (first[row] <= position + 1).tolist() == [item in seen for item in items]
