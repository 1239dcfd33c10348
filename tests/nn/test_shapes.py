import pytest
import torch

from hsrec_geo.nn import fixed_shapes
from hsrec_geo.nn.shapes import distinct, locate


@pytest.mark.parametrize(("most", "expected"), [(3, [2, 5, 9]), (None, [2, 5, 9, 9])])
def test_with_fixed_shapes_the_greatest_distinct_value_fills_the_room(most, expected):
    with fixed_shapes():
        values, place = distinct(torch.tensor([[9, 2], [5, 2]]), most)
    assert (values.tolist(), place.tolist()) == (expected, [[2, 0], [1, 0]])


@pytest.mark.parametrize("size", [0, 1, 30])
def test_locate_agrees_with_a_search(size):
    among, values = torch.randint(-1, 20, (size,)), torch.arange(-1, 20)
    for value, place in zip(values, locate(values, among, 20), strict=True):
        assert among[place] == value if value >= 0 and value in among else place == -1
