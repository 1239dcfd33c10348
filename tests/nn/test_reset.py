import pytest
import torch

from hsrec_geo import nn

LAYERS = {
    nn.AttentionBlock: (4,),
    nn.CandidatePaths: (4, 3, 5),
    nn.CausalAttention: (4, 2, 2, 0.1, 5),
    nn.ConcatFusion: (4, 2),
    nn.ItemEncoder: (4,),
    nn.PathEncoder: (4, 2, 3, 4),
    nn.PathPooling: (4,),
    nn.RecencyDecay: (2,),
    nn.ResidualFusion: (4, 2),
    nn.Table: (3, 4),
    nn.TimeGapEmbedding: (4,),
}


@pytest.mark.parametrize("kind", LAYERS)
def test_reset_reaches_every_parameter(kind):
    layer = kind(*LAYERS[kind])
    for parameter in layer.parameters():
        parameter.data.fill_(torch.nan)
    layer.reset_parameters()
    assert [name for name, value in layer.named_parameters() if value.isnan().any()] == []
