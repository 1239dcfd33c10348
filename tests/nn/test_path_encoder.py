import pytest
import torch
from torch.testing import assert_close

from hsrec_geo.nn import PathEncoder


@pytest.mark.parametrize("layers", [0, 1, 2])
def test_each_path_is_read_as_if_alone_and_unpadded(randomise, layers):
    encoder = randomise(PathEncoder(4, 2, num_relations=5, max_nodes=4, layers=layers))
    nodes, relations, lengths = torch.randn(3, 4, 4), torch.randint(5, (3, 4)), [2, 4, 3]
    encoded = encoder(nodes, relations, torch.tensor(lengths))
    for path, length in enumerate(lengths):
        tokens = torch.cat([nodes[path], encoder.relations.weight[relations[path]]], 1)[:length]
        expected = encoder.attention(tokens.unsqueeze(0))[0, -1] if layers else tokens.mean(0)
        assert_close(encoded[path], expected)
