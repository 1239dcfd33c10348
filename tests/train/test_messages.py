from collections import deque
from types import SimpleNamespace

import numpy as np
import torch
from torch.testing import assert_close

from hsrec_geo.train import messages


def test_large_tensors_travel_uncopied_beside_a_small_pickle_and_arrive_equal(monkeypatch):
    wire = deque()

    def fill(box, *_):
        box[:] = wire.popleft()

    def put(sent, *_):
        wire.append(sent)

    group = SimpleNamespace(send=put, send_object_list=put, recv=fill, recv_object_list=fill)
    monkeypatch.setattr(messages, "dist", group)
    table, times = torch.nn.Parameter(torch.randn(5_000, 8)), torch.arange(50_000)
    odd = [times[:3], times[:0], times[::5], torch.randn(33_000).bfloat16(), np.arange(10_000)]
    sent = [table, table, times, times, *odd]

    messages.send(sent, 1, None)
    assert len(wire[0][0]) < 200_000
    assert [block.data_ptr() for block in wire if torch.is_tensor(block)][:2] == [
        x.data_ptr() for x in (table, times)
    ]
    got = messages.receive(0, None)
    assert_close(got, sent, atol=0, rtol=0)
    assert (got[0] is got[1], got[2] is got[3], got[0].requires_grad) == (True, True, True)
