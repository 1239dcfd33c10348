"""A step that a GPU can replay reads no value back from it."""

from dataclasses import dataclass

import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from hsrec_geo.loader import Histories, NegativeSampler, WindowLoader
from hsrec_geo.models import MODELS, Baseline, Popular
from hsrec_geo.nn import fixed_shapes
from hsrec_geo.nn.table import sparse_gradients
from hsrec_geo.train import Objective
from hsrec_geo.train.cuda_graph import CudaGraphStep
from hsrec_geo.train.optimizer import make_optimizers

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
CASES = [(name, {}) for name in MODELS if not issubclass(MODELS[name][0], Popular | Baseline)] + [
    ("hsrec", {"loss": "bce", "completion": "rotate", "entropy_weight": 1}),
    ("hsrec", {"loss": "sampled-softmax", "negatives": 8, "max_hops": 5}),
]


class Reads(TorchDispatchMode):
    """Lists the operations whose result, or its shape, torch marks as depending on values."""

    def __init__(self):
        super().__init__()
        self.found = set()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        tags = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}
        reads = bool(tags & set(operator.tags)) and "output_size" not in (kwargs or {})
        if operator in (torch.ops.aten.index.Tensor, torch.ops.aten.index_put_.default):
            reads = any(index is not None and index.dtype == torch.bool for index in args[1])
        if reads or operator is torch.ops.aten._coalesce.default:
            self.found.add(str(operator))
        return operator(*args, **(kwargs or {}))


@pytest.fixture(params=CASES, ids=lambda case: "-".join(map(str, [case[0], *case[1].values()])))
def prepare(request, typed_shop, random_model):
    """Makes a function that draws a lesson, and runs the forward and the backward pass on it."""

    def prepare(device):
        name, settings = request.param
        model = random_model(name, typed_shop, filter_seen=True, **settings).train().to(device)
        histories = Histories.from_graph(typed_shop.graph, True).to(torch.device(device))
        objective = Objective(model, NegativeSampler(histories, 40))
        lessons = WindowLoader(histories, model.config.max_length, 100, True).epoch()
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        # This also fails if a parameter goes unused, which DDP is promised that none does.
        return lambda: torch.autograd.grad(objective(lessons[0]), weights)

    return prepare


def test_with_fixed_shapes_a_step_reads_no_value(prepare):
    with fixed_shapes():
        step = prepare("cpu")
        with Reads() as reads:
            step()
    assert not reads.found


def test_with_fixed_shapes_sparse_updates_read_no_value(typed_shop, random_model):
    model = random_model("hsrec", typed_shop, dim=2, num_links=2).train()
    histories = Histories.from_graph(typed_shop.graph, True)
    objective = Objective(model, NegativeSampler(histories, 40))
    tables = [model.nodes.weight, model.bias, model.terms["facts"].paths.gain]
    with fixed_shapes(), sparse_gradients(tables):
        objective(WindowLoader(histories, 12, 100, True).epoch()[0]).backward()
        _, rows = make_optimizers(model, 1)
        with Reads() as reads:
            rows.step()
    assert all(table.grad.is_sparse for table in tables)
    assert not reads.found


def test_the_check_sees_the_reads_of_an_ordinary_step(typed_shop, random_model):
    model, histories = (
        random_model("hsrec", typed_shop),
        Histories.from_graph(typed_shop.graph, True),
    )
    with Reads() as reads:
        model.encode(histories.recent(12))
    assert "aten.nonzero.default" in reads.found


@needs_cuda
def test_on_cuda_a_step_never_waits_for_the_host(prepare):
    with fixed_shapes():
        step = prepare("cuda")
        step()
        torch.cuda.set_sync_debug_mode("error")
        try:
            step()
        finally:
            torch.cuda.set_sync_debug_mode("default")


@dataclass
class Input:
    values: torch.Tensor
    factor: int


@needs_cuda
def test_a_replayed_step_sees_each_new_input():
    total, calls = torch.zeros((), device="cuda"), []

    def step(given):
        calls.append(given.factor)
        total.add_(given.values.sum() * given.factor)

    replay = CudaGraphStep(step, torch.device("cuda:0"))
    inputs = [Input(torch.rand(size, device="cuda"), n) for size, n in [(3, 1), (5, 1), (3, 2)] * 4]
    for given in inputs:
        replay(given)
    assert_close(total, sum(given.values.sum() * given.factor for given in inputs))
    assert calls == [1, 1, 2] * 2


def test_the_default_models_loss_compiles_as_one_graph(typed_shop, random_model):
    model = random_model("hsrec", typed_shop, filter_seen=True, lookahead=0)
    histories = Histories.from_graph(typed_shop.graph, True)
    objective = Objective(model, NegativeSampler(histories, 40))
    with fixed_shapes():
        lesson = WindowLoader(histories, 12, 100, True).epoch()[0]
    compiled = torch.compile(objective, backend="eager", fullgraph=True)
    assert_close(compiled(lesson), objective(lesson))


@needs_cuda
@pytest.mark.parametrize(
    ("name", "settings"),
    [*CASES, ("hsrec", {"sparse_rows": 29}), ("hsrec", {"sparse_rows": 29, "dim": 256})],
)
def test_replayed_steps_learn_what_ordinary_ones_do(train, typed_shop, name, settings):
    split, run = typed_shop.split("last-step"), {"device": "cuda", "epochs": 6, "patience": 9}
    ordinary, replayed = (
        [epoch.loss for epoch in train(name, split, cuda_graphs=on, **run, **settings)[1].epochs]
        for on in (False, True)
    )
    assert replayed == pytest.approx(ordinary, rel=2e-3)
