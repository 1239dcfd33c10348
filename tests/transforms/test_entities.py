import networkx as nx
import numpy as np
import pandas as pd

from hsrec_geo import Dataset
from hsrec_geo.transforms import entity_core


def test_it_agrees_with_removing_one_entity_at_a_time():
    graph = nx.gnm_random_graph(60, 100, seed=0)
    names = np.array([f"{'item' if node < 10 else 'entity'}{node}" for node in graph])
    facts = pd.DataFrame(names[np.sort(graph.edges)], columns=["head", "tail"])
    events = pd.DataFrame({"user": "ann", "item": names[:10]})
    links = pd.DataFrame({"item": names[:10], "entity": names[:10]})
    data = entity_core(Dataset.from_frames(events, facts.assign(relation="r"), links=links), 3)

    while rare := [node for node, degree in graph.degree if node >= 10 and degree < 3]:
        graph.remove_node(rare[0])
    assert set(data.entities.ids()) == set(names[[node for node in graph if node >= 10]]) != set()
    assert (len(data.facts), len(data.items)) == (len(graph.edges), 10)
    assert data.report.dropped[-1]["count"] == 100 - len(graph.edges)
