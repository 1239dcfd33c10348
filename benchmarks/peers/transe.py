"""The pretrained vectors that KSR starts from, and that RecBole leaves to its user."""

import numpy as np
import pandas as pd
import torch
from torch_geometric.nn import TransE

from hsrec_geo.data import Corpus

DIM, EPOCHS, BATCH, RATE = 64, 30, 4096, 0.01


def transe_tables(data: Corpus) -> dict[str, pd.DataFrame]:
    """TransE's vectors for the items and the relations, a row for each in the order of numbers."""
    facts, nodes = data.facts, data.numbering.num_nodes
    triples = torch.from_numpy(np.stack([facts.head, facts.relation, facts.tail]))
    torch.manual_seed(0)
    model = TransE(nodes, len(data.relations), DIM, p_norm=2)
    optimizer = torch.optim.Adam(model.parameters(), RATE, fused=True)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(facts)).split(BATCH):
            optimizer.zero_grad()
            model.loss(*triples[:, batch]).backward()
            optimizer.step()
    # PyG's TransE scales nodes to unit length when it scores them.
    items = torch.nn.functional.normalize(model.node_emb.weight[: len(data.items)])
    vectors = {"item_vectors": items, "relation_vectors": model.rel_emb.weight}
    return {name: pd.DataFrame(weight.detach().numpy()) for name, weight in vectors.items()}
