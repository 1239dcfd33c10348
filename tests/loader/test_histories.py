import torch

from hsrec_geo.data import INTERACT
from hsrec_geo.loader import Histories


def test_rows_are_each_users_marked_events(typed_shop):
    user, item = typed_shop.graph[INTERACT].edge_index
    mask = (torch.rand(len(user)) < 0.7) & (user != 3) & (user != user.max())
    histories = Histories.from_graph(typed_shop.graph, True, mask)
    assert histories.user.tolist() == list(range(len(typed_shop.users)))
    for number, start, end in zip(histories.user, histories.start, histories.end, strict=True):
        assert torch.equal(histories.events.item[start:end], item[mask & (user == number)])


def test_selected_rows_give_their_own_entries(histories_of):
    histories = histories_of([[5, 6], [], [7, 8, 9]], targets=[[1, 0], [], [0, 1, 1]])
    selected = histories[torch.tensor([2, 1, 0, 0])]
    assert [x.tolist() for x in selected.entries()] == [
        [0, 0, 0, 2, 2, 3, 3],
        [2, 3, 4, 0, 1, 0, 1],
    ]
    assert [x.tolist() for x in selected.seen()] == [[0, 0, 2, 3], [8, 9, 5, 5]]


def test_padding_never_shows_another_rows_event(histories_of):
    batch = histories_of([[5], [7, 8, 9]]).batch()
    assert batch.item.tolist() == [[5, 5, 5], [7, 8, 9]]
    assert batch.real.tolist() == [[True, False, False], [True, True, True]]
    assert batch.last is None


def test_recent_keeps_the_latest_events(histories_of):
    batch = histories_of([[5], [6, 7, 8, 9]]).recent(2)
    assert batch.item.tolist() == [[5, 5], [8, 9]]
    assert (batch.time // 10**9).tolist() == [[0, 0], [2, 3]]
    assert (batch.length.tolist(), batch.last.tolist()) == ([1, 2], [0, 1])
