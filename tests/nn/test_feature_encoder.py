import torch
from torch.testing import assert_close

from hsrec_geo.nn import FeatureEncoder


def test_columns_are_standardised_over_the_rows_that_have_features():
    x = torch.tensor([[1.0, 7, 100], [3, 7, 300], [0, 0, 0]])
    layer = FeatureEncoder(x, 3)
    torch.nn.init.eye_(layer.linear.weight)
    assert_close(layer(x) * 3**0.5, torch.tensor([[-1.0, 0, -1], [1, 0, 1], [0, 0, 0]]))
