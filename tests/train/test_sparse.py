import pandas as pd
import pytest
import torch
from lightning_fabric import Fabric
from torch.testing import assert_close

from hsrec_geo.evaluation import Cases, evaluate
from hsrec_geo.loader import Histories, Statistics
from hsrec_geo.loader.shards import deal
from hsrec_geo.models import Domain, build
from hsrec_geo.nn import fixed_shapes
from hsrec_geo.nn.table import sparse_gradients
from hsrec_geo.ranking import Ranker
from hsrec_geo.store import load_checkpoint, save_checkpoint
from hsrec_geo.train.sparse import RowRMSprop
from hsrec_geo.train.trainer import Trainer


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("shape", [(12,), (12, 3)])
def test_it_moves_as_dense_adam_without_momentum(shape, fixed, dense):
    weight = torch.nn.Parameter(torch.randn(shape))
    twin = torch.nn.Parameter(weight.detach().clone())
    optimizers = (
        RowRMSprop([{"params": [weight], "lr": 0.1}], beta=0.9),
        torch.optim.Adam([twin], 0.1, betas=(0.0, 0.9)),
    )
    for _ in range(30):
        rows = torch.randint(12, (1, 4))
        weight.grad = torch.sparse_coo_tensor(
            rows, torch.randn(4, *shape[1:]), shape, check_invariants=True
        )
        twin.grad = weight.grad.to_dense()
        if dense:
            weight.grad = twin.grad.clone()
        with fixed_shapes(fixed):
            for optimizer in optimizers:
                optimizer.step()
    assert_close(weight, twin)


def test_sparse_gradients_are_the_dense_ones(typed_shop, random_model):
    model, batch = (
        random_model("hsrec", typed_shop),
        Histories.from_graph(typed_shop.graph, True).recent(9),
    )
    tables, found = [model.nodes.weight, model.bias, model.terms["facts"].paths.gain], []
    for chosen in (tables, []):
        with sparse_gradients(chosen):
            loss = model.score(model.encode(batch), torch.arange(9)).sin().sum()
            found.append(torch.autograd.grad(loss, tables))
    assert [gradient.is_sparse for part in found for gradient in part] == [True] * 3 + [False] * 3
    assert_close([gradient.to_dense() for gradient in found[0]], found[1], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["sasrec", "hsrec"])
def test_it_learns_and_resumes_bit_for_bit(train, ring, name, tmp_path):
    settings = {
        "dim": 16,
        "dropout": 0,
        "learning_rate": 0.02,
        "batch_events": 64,
        "loss": "softmax",
    }
    settings |= {"sparse_rows": 29, "patience": 99}
    split, run = ring.split("last-step"), {"checkpoint": tmp_path / "run"}
    whole, _ = train(name, split, epochs=8, **settings)
    assert evaluate(Ranker(whole), split, split.test, negatives=1)["full"]["mrr@10"] > 0.7
    train(name, split, epochs=2, **settings, **run)
    resumed, _ = train(name, split, epochs=8, resume=True, **settings, **run)
    assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)


def test_a_checkpoint_without_the_setting_resumes_dense(train, ring, tmp_path, monkeypatch):
    split, file = ring.split("last-step"), tmp_path / "run"
    train("sasrec", split, checkpoint=file)
    state = load_checkpoint(file)
    del state["identity"]["sparse_rows"], state["trainer"]["row_optimizer"]
    with monkeypatch.context() as patch:
        file.unlink()
        patch.setattr("hsrec_geo.store.checkpoint.VERSION", 1)
        save_checkpoint(file, {"identity": state["identity"], "loop": state["trainer"]})
    for epochs in (2, 3):
        resumed, _ = train(
            "sasrec", split, epochs=epochs, sparse_rows=29, checkpoint=file, resume=True
        )
    assert_close(resumed.state_dict(), train("sasrec", split, epochs=3)[0].state_dict())


def test_a_checkpoint_of_several_devices_that_updated_tables_whole_resumes_so(
    train, ring, tmp_path
):
    split, run = ring.split("last-step"), {"checkpoint": tmp_path / "run"}
    train("sasrec", split, **run)
    state = load_checkpoint(run["checkpoint"])
    state["identity"]["sparse_rows"] = 29
    save_checkpoint(run["checkpoint"], state)
    resumed, _ = train("sasrec", split, epochs=2, sparse_rows=29, resume=True, **run)
    assert_close(resumed.state_dict(), train("sasrec", split, epochs=2)[0].state_dict())


def test_a_steps_work_does_not_grow_with_the_catalogue(ring, tiny_config):
    touched = []
    for unused in (5_000, 50_000):
        data = ring.extend(items=pd.DataFrame({"item": ["i0", *map(str, range(unused))]}))
        histories = Histories.from_graph(data.graph, True)
        config = tiny_config("hsrec", sparse_rows=1000).fitted(Statistics.of(histories))
        torch.manual_seed(0)
        domain, every = Domain.of(data), data.interactions.item >= 0
        model, nobody = build("hsrec", config, domain), Cases.of(data, ~every)
        (shard,) = deal(histories, every, domain.item_events, domain.user_events)
        loop = Trainer(Fabric(accelerator="cpu"), model, shard, nobody)
        torch.manual_seed(0)
        (lesson,) = next(loop.loader.epoch()[1])
        with sparse_gradients(loop.large):
            loop.learn(lesson)
            with torch.profiler.profile(record_shapes=True) as profile:
                loop.learn(lesson)
                loop.average.follow()
        whole = {
            "aten::zero_",
            "aten::fill_",
            "aten::add_",
            "aten::mul_",
            "aten::lerp_",
            "aten::copy_",
        }
        shapes = [e.input_shapes[0] for e in profile.events() if e.name in whole]
        touched.append(max(shape[0] for shape in shapes if shape and isinstance(shape[0], int)))
    assert touched[0] == touched[1] < 50_000
