import torch
from torch.testing import assert_close

from hsrec_geo.nn import AdditiveAttention


def test_it_agrees_with_a_loop():
    layer, query, x = AdditiveAttention(4, 3), torch.randn(1, 3, 4), torch.randn(1, 3, 4)
    expected = torch.zeros(3, 3)
    for i, j in torch.tril_indices(3, 3).T:
        expected[i, j] = layer.score((layer.query(query[0, i]) + layer.key(x[0, j])).sigmoid())[0]
    mixed, weights = layer(query, x, return_attention_weights=True)
    assert_close((mixed, weights[0]), (expected @ x, expected))
    assert_close(layer(query[:, 1:2], x, last=torch.tensor([1])), mixed[:, 1:2])
