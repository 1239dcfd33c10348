from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F

from hsrec_geo.loader import NegativeSampler, WindowLoader
from hsrec_geo.train import Objective

ROWS = [[0, 1, 2, 1, 3, 4, 5, 0, 6], [7, 3, 3], [2, 8, 9, 4]]
TARGETS = [[1, 1, 0, 1, 1, 1, 0, 1, 1], [0, 1, 1], [1, 1, 1, 1]]


@pytest.fixture
def setup(typed_shop, random_model, histories_of):
    """Makes an objective and a lesson, in which only 10 of the 40 items have events."""

    def setup(name, lookahead=0, **settings):
        histories = histories_of(ROWS, targets=TARGETS)
        model = random_model(name, typed_shop, lookahead=lookahead, **settings)
        objective = Objective(model, NegativeSampler(histories, 40))
        (lesson,) = WindowLoader(histories, 4, 1000, shuffle_ties=False).epoch()
        return objective.requires_grad_(False), lesson

    return setup


def predictions(model, lesson):
    """For each predicted event: all scores, its item, its user, and its place in their history."""
    scores = model.score(model.encode(lesson.batch))
    for row, position in lesson.counts.nonzero().tolist():
        user = int(lesson.batch.user[row])
        place = int(lesson.offset[row] - lesson.histories.start[row]) + position + 1
        yield scores[row, position], ROWS[user][place], user, place


def seen(user, stop=None):
    return {item for item, counts in zip(ROWS[user][:stop], TARGETS[user], strict=False) if counts}


@pytest.mark.parametrize("name", ["sasrec", "hsrec"])
@pytest.mark.parametrize("filter_seen", [False, True])
@pytest.mark.parametrize(
    ("loss", "negatives", "tolerance"), [("softmax", 5, 1e-5), ("sampled-softmax", 20_000, 2e-3)]
)
def test_softmax_runs_over_the_items_that_serving_would_offer(
    setup, name, filter_seen, loss, negatives, tolerance
):
    objective, lesson = setup(name, loss=loss, negatives=negatives, filter_seen=filter_seen)
    losses = []
    for scores, target, user, place in predictions(objective.model, lesson):
        offered = set(range(10)) - (seen(user, place) if filter_seen else set()) | {target}
        losses.append(scores[list(offered)].logsumexp(0) - scores[target])
    assert float(objective(lesson)) == pytest.approx(
        float(sum(losses)) / len(losses), rel=tolerance
    )


@pytest.mark.parametrize("loss", ["bce", "bpr"])
@pytest.mark.parametrize("filter_seen", [False, True])
def test_pairwise_losses_skip_the_target_and_the_users_own_items(setup, loss, filter_seen):
    objective, lesson = setup("sasrec", loss=loss, negatives=10, filter_seen=filter_seen)
    objective.negatives.uniform = lambda *shape: torch.arange(10).expand(shape)
    losses = []
    for scores, target, user, _ in predictions(objective.model, lesson):
        others = scores[list(set(range(10)) - {target} - (seen(user) if filter_seen else set()))]
        if loss == "bce":
            losses.append(-F.logsigmoid(scores[target]) - F.logsigmoid(-others).sum())
        else:
            losses.append(-F.logsigmoid(scores[target] - others).sum() / 10)
    assert float(objective(lesson)) == pytest.approx(float(sum(losses)) / len(losses), rel=1e-5)


def test_softmax_is_sampled_once_the_catalogue_is_large(setup):
    objective, lesson = setup("sasrec", loss="softmax", negatives=4, filter_seen=False)
    assert len({float(objective(lesson)) for _ in range(5)}) > 1


@pytest.mark.parametrize("loss", ["bce", "bpr", "softmax", "sampled-softmax"])
def test_a_lesson_without_targets_costs_nothing(setup, loss):
    objective, lesson = setup("sasrec", loss=loss)
    assert objective(replace(lesson, counts=torch.zeros_like(lesson.counts))) == 0


def test_a_sampled_negative_counts_for_as_many_items_as_it_stands_for(setup):
    objective, lesson = setup("sasrec", loss="sampled-softmax", filter_seen=False)
    objective.negatives.shared = lambda _: (torch.tensor([1, 7]), torch.tensor([2.0, 3.0]).log())
    losses = []
    for scores, target, _, _ in predictions(objective.model, lesson):
        rivals = [item for item in (1, 1, 7, 7, 7) if item != target]
        losses.append(scores[[target, *rivals]].logsumexp(0) - scores[target])
    assert float(objective(lesson)) == pytest.approx(float(sum(losses)) / len(losses), rel=1e-5)


@pytest.mark.parametrize("loss", ["bce", "softmax"])
def test_lookahead_adds_a_later_item_against_the_same_negatives(setup, loss):
    objective, lesson = setup("sasrec", loss=loss, negatives=10, filter_seen=False, lookahead=0.25)
    objective.negatives.uniform = lambda *shape: torch.arange(10).expand(shape)
    torch.manual_seed(0)
    later, counts = lesson.later()
    scores = objective.model.score(objective.model.encode(lesson.batch))

    def cost(row, position, goal):
        own = scores[row, position, goal]
        others = scores[row, position, list(set(range(10)) - {int(lesson.target[row, position])})]
        if loss == "bce":
            return -F.logsigmoid(own) - F.logsigmoid(-others).sum()
        return (own.exp() + others.exp().sum()).log() - own

    first = sum(cost(*at, lesson.target[tuple(at)]) for at in lesson.counts.nonzero().tolist())
    second = sum(cost(*at, later[tuple(at)]) for at in counts.nonzero().tolist())
    assert second > 0
    torch.manual_seed(0)
    expected = float((first + second / 4) / lesson.counts.sum())
    assert float(objective(lesson)) == pytest.approx(expected, rel=1e-5)


def test_later_targets_are_exactly_those_that_follow_the_next_and_count(setup):
    _, lesson = setup("sasrec")
    drawn = set()
    for _ in range(200):
        item, counts = lesson.later()
        drawn |= {(row, at, int(item[row, at])) for row, at in counts.nonzero().tolist()}
    assert drawn == {
        (row, at, int(lesson.target[row, later]))
        for row, later in lesson.counts.nonzero().tolist()
        for at in range(later)
    }
