"""What holds for every model of the registry, whatever its weights."""

from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from hsrec_geo.loader import Batch, Histories
from hsrec_geo.models import MODELS, Baseline, TensorFactorisation, VectorModel
from hsrec_geo.nn import fixed_shapes
from hsrec_geo.nn.gnn import GNNS

# A baseline reads a whole `Query`, and has its contract in test_baselines.py.
NAMES = [name for name in MODELS if not issubclass(MODELS[name][0], Baseline)]
VARIANTS = [pytest.param((name, {}), id=name) for name in NAMES] + [
    pytest.param(("hsrec", {"max_hops": 5, "layers": 2, "num_paths": 3}), id="hsrec-deep"),
    *[pytest.param(("hsrec", {"encoder": name}), id=name) for name in GNNS],
    pytest.param(("entropy", {"pooling": "max"}), id="entropy-max"),
    pytest.param(("tisasrec", {"heads": 2, "max_interval": 3}), id="tisasrec-two-heads"),
    pytest.param(
        ("hsrec-paper", {"entity_attention": False, "interaction_attention": False}),
        id="hsrec-paper-ablated",
    ),
]
CLOSE = {"atol": 1e-4, "rtol": 1e-4}


@pytest.fixture(params=VARIANTS)
def model(request, typed_shop, random_model):
    name, settings = request.param
    return random_model(name, typed_shop, dropout=0.25, **settings)


@pytest.fixture
def batch():
    length = torch.tensor([8, 1, 5, 8])
    return Batch(
        user=torch.tensor([0, 7, -1, 3]),
        item=torch.randint(40, (4, 8)),
        time=torch.randint(10**14, (4, 8)).cumsum(1),
        kind=torch.randint(2, (4, 8)),
        timed=torch.tensor([True, True, False, True]),
        length=length,
    )


def scores(model, batch, items=None):
    return model.score(model.encode(batch), items).detach()


@pytest.mark.parametrize("training", [True, False], ids=["training", "evaluation"])
def test_later_items_times_and_types_change_nothing(model, batch, training):
    if training and not model.replayable:
        pytest.skip("how many random numbers a GNN's sample takes depends on the whole batch")
    later = torch.arange(8) >= 4
    changed = replace(
        batch,
        item=torch.where(later, (batch.item + 7) % 40, batch.item),
        time=torch.where(later, batch.time * 9, batch.time),
        kind=torch.where(later, 1 - batch.kind, batch.kind),
    )
    each, outputs = torch.randint(40, (4, 8, 3)), []
    for given in (batch, changed):
        torch.manual_seed(1)
        state = model.train(training).encode(given)
        outputs.append(torch.cat([model.score(state), model.score(state, each)], dim=2))
    past = batch.real & ~later
    assert_close(outputs[0][past], outputs[1][past], **CLOSE)
    if state.query.numel() and not model.needs_ids:
        assert not torch.allclose(outputs[0][0, 4], outputs[1][0, 4], **CLOSE)


def test_a_history_scores_the_same_alone_and_in_a_batch(model, batch):
    together = scores(model, batch)
    for row, length in enumerate(batch.length.tolist()):
        columns = {name: x[row : row + 1] for name, x in vars(batch).items() if x is not None}
        alone = Batch(**{name: x[:, :length] if x.dim() == 2 else x for name, x in columns.items()})
        assert_close(scores(model, alone)[0], together[row, :length], **CLOSE)


def test_last_equals_the_full_computation(model, batch):
    last = torch.tensor([7, 0, 4, 2])
    expected = scores(model, batch)[torch.arange(4), last].unsqueeze(1)
    assert_close(scores(model, replace(batch, last=last)), expected, **CLOSE)


def test_shared_and_own_candidates_score_as_in_the_catalogue(model, batch):
    everything = scores(model, batch)
    shared, each = torch.tensor([5, 39, 0, 5]), torch.randint(40, (4, 8, 6))
    each[..., 0] = batch.item
    assert everything.shape == (4, 8, 40)
    assert_close(scores(model, batch, shared), everything[..., shared], **CLOSE)
    assert_close(scores(model, batch, each), everything.gather(2, each), **CLOSE)


def test_fixed_shapes_change_no_score_and_no_gradient(model, batch):
    shared, each = torch.tensor([5, 39, 0, 5]), torch.randint(40, (4, 8, 6))
    weights, found = [weight for weight in model.double().parameters() if weight.requires_grad], []
    for fixed in (False, True):
        with fixed_shapes(fixed):
            state = model.encode(batch)
            parts = [model.score(state, items) for items in (None, shared, each)]
        real = torch.cat(parts, dim=2)[batch.real]
        slopes = weights and torch.autograd.grad(real.sin().sum(), weights, allow_unused=True)
        found.append((real, slopes))
    assert_close(*found)


def test_preparing_changes_no_score_and_training_forgets_it(model, batch, randomise):
    before = scores(model, batch)
    model.prepare()
    assert_close(scores(model, batch), before, **CLOSE)
    randomise(model.train()).prepare()
    assert_close(scores(model, batch), scores(model.train().eval(), batch), **CLOSE)


def test_only_differences_of_real_times_matter(model, batch):
    if isinstance(model, TensorFactorisation):
        pytest.skip("it reads absolute time")
    time = torch.where(batch.timed.unsqueeze(1), batch.time + 17 * 10**17, batch.time * 1000)
    assert_close(scores(model, replace(batch, time=time)), scores(model, batch), **CLOSE)


@pytest.mark.parametrize("name", NAMES)
def test_the_state_dict_holds_all_that_scores_depend_on(typed_shop, random_model, batch, name):
    saved = random_model(name, typed_shop, typed_shop.split().train, seed=1)
    loaded = random_model(name, typed_shop, seed=2)
    loaded.load_state_dict(saved.state_dict())
    assert torch.equal(scores(loaded, batch), scores(saved, batch))


@pytest.mark.parametrize("name", [n for n in MODELS if issubclass(MODELS[n][0], VectorModel)])
def test_without_candidate_paths_a_score_is_an_inner_product(typed_shop, random_model, batch, name):
    model = random_model(name, typed_shop, candidate_paths=False)
    state = model.encode(batch)
    assert_close(model.user_vectors(state) @ model.item_vectors().T, model.score(state))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_scores_are_the_same_on_cuda(model, typed_shop, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    histories = Histories.from_graph(typed_shop.graph, timed=True)
    expected = scores(model, histories.recent(12))
    found = scores(model.cuda(), histories.to(torch.device("cuda")).recent(12))
    assert_close(found.cpu(), expected, atol=1e-3, rtol=1e-3)
