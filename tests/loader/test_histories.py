import pytest
import torch
from torch_geometric.data import HeteroData
from torch_geometric.transforms import ToUndirected

from hsrec_geo import InputError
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


def rows(histories):
    ranges = zip(histories.start, histories.end, strict=True)
    return [histories.events.item[start:end].tolist() for start, end in ranges]


@pytest.fixture
def plain():
    graph = HeteroData()
    graph["user"].x = torch.zeros(4, 1)
    graph[INTERACT].edge_index = torch.tensor([[2, 0, 2, 0, 2], [5, 6, 7, 8, 9]])
    return graph


def test_a_plain_graph_is_sorted_and_masked_in_its_own_order(plain):
    plain[INTERACT].time = torch.tensor([30, 20, 10, 10, 10])
    histories = Histories.from_graph(ToUndirected()(plain), True)
    assert rows(histories) == [[8, 6], [], [7, 9, 5], []]
    assert (histories.events.time // 10**9).tolist() == [10, 20, 10, 10, 30]
    assert histories.events.step.tolist() == [0, 1, 2, 2, 3]
    mask = torch.tensor([True, False, False, True, True])
    assert rows(Histories.from_graph(plain, True, mask)) == [[8], [], [9, 5], []]
    assert set(plain[INTERACT].keys()) == {"edge_index", "time"}


def test_without_times_the_order_of_the_edges_counts(plain):
    assert rows(Histories.from_graph(plain, False)) == [[6, 8], [], [5, 7, 9], []]
    with pytest.raises(InputError, match="timed=False"):
        Histories.from_graph(plain, True)


def test_our_own_events_may_come_back_in_another_order(typed_shop):
    graph = typed_shop.graph
    order = graph[INTERACT].time.argsort(stable=True)
    histories = Histories.from_graph(graph.edge_subgraph({INTERACT: order}), True)
    expected = Histories.from_graph(graph, True)
    torch.testing.assert_close(vars(histories.events), vars(expected.events))


@pytest.mark.parametrize("mask", [torch.arange(5), torch.ones(4, dtype=torch.bool)])
def test_a_mask_must_fit_the_events(plain, mask):
    with pytest.raises(InputError, match="one bool for each of the 5"):
        Histories.from_graph(plain, False, mask)


def test_events_under_another_name_are_refused():
    graph = HeteroData()
    graph["user", "rates", "item"].edge_index = torch.tensor([[0], [0]])
    with pytest.raises(InputError, match=r"interact.*rates"):
        Histories.from_graph(graph, False)
