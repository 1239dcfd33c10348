"""The loader, the sampler and the layers in a plain training loop, on a plain `HeteroData`."""

import torch
from torch_geometric.data import HeteroData

from hsrec_geo import nn
from hsrec_geo.loader import Histories, WindowLoader
from hsrec_geo.sampler import FactGraph, PathSampler

torch.manual_seed(0)  # 300 users, each true to one of 20 brands of 10 items
user, item, graph = torch.randint(300, (3000,)), torch.arange(200), HeteroData()
chosen = user % 20 * 10 + torch.randint_like(user, 10)
graph["user", "interact", "item"].edge_index = torch.stack([user, chosen])
graph["user", "interact", "item"].time = torch.randint_like(user, 10**6)
graph["item", "brand", "entity"].edge_index = torch.stack([item, item // 10])

facts, histories = FactGraph(graph), Histories.from_graph(graph, timed=True)
sampler = PathSampler(facts, metapaths=[["interact", "brand", "rev_brand"]])
loader = WindowLoader(histories, max_length=20, batch_events=256, shuffle_ties=True)
nodes, encoder = nn.Table(facts.num_nodes, 24), nn.PathEncoder(24, 8, facts.num_relations, 3)
pooling, attention, head = nn.PathPooling(32), nn.InteractionEncoder(32), torch.nn.Linear(32, 200)
model = torch.nn.ModuleList([nodes, encoder, pooling, attention, head])
optimizer = torch.optim.Adam(model.parameters(), lr=0.005)

for epoch in range(6):
    for lesson in loader.epoch():
        batch = lesson.batch
        paths = sampler(batch.user, batch.item, batch.length)
        tokens = nodes(paths.nodes[:, 1:].clamp(min=0))  # column 0 is the user
        encoded = encoder(tokens, paths.relations[:, 1:], paths.lengths - 1)
        events, _ = pooling(encoded, paths.ptr)
        logits = head(attention(events.unflatten(0, batch.item.shape))[lesson.counts])
        loss = torch.nn.functional.cross_entropy(logits, lesson.target[lesson.counts])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch}: loss {loss:.2f}")  # 5.3 is a guess; 2.3 is knowing the brand
print(sampler.describe(paths)[2][0])
