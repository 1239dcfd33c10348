import pytest
import torch

from hsrec_geo.nn import product


@pytest.mark.parametrize("rows", [(16, 40), (37, 19)])
def test_the_rounded_product_and_its_gradients_are_near_the_exact_ones(rows, monkeypatch):
    monkeypatch.setattr(product, "BFLOAT16", True)
    torch.manual_seed(0)
    queries = torch.randn(*rows, 9, requires_grad=True)
    items = torch.randn(901, 9, requires_grad=True)
    weight = torch.randn(*rows, 901)

    def with_gradients(scores):
        return scores, *torch.autograd.grad((scores * weight).sum(), (queries, items))

    rounded = with_gradients(product.inner_products(queries, items))
    for ours, exact in zip(rounded, with_gradients(queries @ items.T), strict=True):
        assert ours.dtype == exact.dtype
        assert 0 < (ours - exact).norm() < 0.01 * exact.norm()


def test_a_small_product_is_exact(monkeypatch):
    monkeypatch.setattr(product, "BFLOAT16", True)
    queries, items = torch.randn(3, 4, 5), torch.randn(6, 5)
    assert product.inner_products(queries, items).equal(queries @ items.T)
