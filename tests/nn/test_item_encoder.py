import torch
from torch.testing import assert_close

from hsrec_geo.nn import ItemEncoder


def test_follows_its_formula(randomise):
    encoder, own, nodes = randomise(ItemEncoder(3)), torch.randn(4, 3), torch.randn(5, 3)
    neighbours = torch.tensor([[0, 1, 2, 4], [-1, -1, -1, -1], [-1, 3, -1, -1], [-1, -1, -1, -1]])
    message = torch.zeros(4, 3)
    message[0], message[2] = nodes[[0, 1, 2, 4]].sum(0) / 2, nodes[3]
    assert_close(encoder(own, nodes, neighbours), own + encoder.weight * message)


def test_items_without_any_neighbour_keep_their_vectors():
    own = torch.randn(2, 3)
    assert_close(ItemEncoder(3)(own, torch.randn(5, 3), torch.full((2, 4), -1)), own)
