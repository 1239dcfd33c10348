import itertools

import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from hsrec_geo.nn import IntervalAttention
from hsrec_geo.nn.interval_attention import intervals


def test_intervals_count_the_smallest_gap_so_far():
    time = torch.tensor([[10, 10, 30, 35, 100]] * 2)
    found = intervals(time, torch.tensor([True, False]), limit=14)
    rows = [row[: n + 1] for n, row in enumerate(found[0].tolist())]
    assert rows == [[0], [0, 0], [1, 1, 0], [5, 5, 1, 0], [14, 14, 14, 13, 0]]
    assert (found[1] == 15).all()


def test_it_agrees_with_a_vector_for_each_pair(randomise):
    layer = randomise(IntervalAttention(6, 5, max_interval=4, layers=1, heads=2))
    x, time, timed = torch.randn(1, 5, 6), torch.tensor([[0, 3, 4, 9, 30]]), torch.tensor([True])
    (block,), span = layer.blocks, intervals(time, timed, 4)[0]
    query, key, value = block.query_key_value(block.attention_norm(x[0])).split(6, dim=1)
    mixed = torch.zeros(5, 6)
    for i, head in itertools.product(range(5), (slice(3), slice(3, 6))):
        extra = layer.positions.weight[: i + 1] + layer.intervals.weight[span[i, : i + 1]]
        keys, values = key[: i + 1] + extra[:, :6], value[: i + 1] + extra[:, 6:]
        mixed[i, head] = (keys[:, head] @ query[i, head] / 3**0.5).softmax(0) @ values[:, head]
    assert_close(layer(x, time, timed), layer.norm(block.finish(x, mixed)))


def test_no_tensor_has_length_times_length_times_width_elements():
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            result = operator(*args, **(kwargs or {}))
            self.size = max(self.size, result.numel() if torch.is_tensor(result) else 0)
            return result

    layer, time = IntervalAttention(32, 100, max_interval=64), torch.arange(100).unsqueeze(0)
    with Largest() as largest:
        layer(torch.randn(1, 100, 32), time, torch.tensor([True])).sum().backward()
    assert largest.size == 100 * 100
