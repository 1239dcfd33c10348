import pytest
import torch

from hsrec_geo.train.optimizer import make_optimizers


def stepped(model, epoch_steps, steps, gradient):
    """Each parameter before and after some steps with a constant gradient."""
    before = {name: weight.detach().clone() for name, weight in model.named_parameters()}
    (optimizer,) = make_optimizers(model, epoch_steps)
    for _ in range(steps):
        for weight in model.parameters():
            weight.grad = torch.full_like(weight, gradient)
        optimizer.step()
    return {name: (before[name], weight.detach()) for name, weight in model.named_parameters()}


def test_tables_learn_at_their_own_pace(typed_shop, random_model):
    model = random_model("hsrec", typed_shop, learning_rate=0.01, table_pace=3, table_decay=0)
    for name, (before, after) in stepped(model, 10, 1, 1.0).items():
        rate = 0.03 if name == "nodes.weight" else 0.01
        torch.testing.assert_close(after, before - rate)


@pytest.mark.parametrize("steps", [10, 100])
def test_an_epoch_shrinks_the_tables_alike_however_many_steps_it_has(
    typed_shop, random_model, steps
):
    model = random_model("sasrec", typed_shop, learning_rate=0.01, table_pace=2, table_decay=5)
    for name, (before, after) in stepped(model, steps, steps, 0.0).items():
        kept = torch.tensor(-0.1).exp() if name == "nodes.weight" else 1
        torch.testing.assert_close(after, before * kept, rtol=1e-3, atol=0)
