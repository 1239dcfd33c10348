import pytest
from torch.testing import assert_close

from hsrec_geo.train import trainer
from hsrec_geo.train.objective import Objective


@pytest.mark.parametrize("sparse_rows", [10**6, 20])
def test_a_batch_read_in_parts_teaches_what_it_does_whole(
    train, typed_shop, monkeypatch, sparse_rows
):
    settings = {"dropout": 0, "loss": "softmax", "batch_events": 200, "sparse_rows": sparse_rows}
    rows, forward = [], Objective.forward

    def counting(objective, lesson):
        rows.append(len(lesson.target))
        return forward(objective, lesson)

    monkeypatch.setattr(Objective, "forward", counting)
    whole, first = train("sasrec", typed_shop.split("last-step"), **settings)
    most = max(rows)
    rows.clear()
    monkeypatch.setattr(trainer, "PART_EVENTS", 50)
    parted, second = train("sasrec", typed_shop.split("last-step"), **settings)
    assert max(rows) <= most / 3 + 1
    assert second.epochs[0].loss == pytest.approx(first.epochs[0].loss, rel=1e-4)
    assert_close(parted.nodes.weight, whole.nodes.weight, atol=1e-4, rtol=0)
