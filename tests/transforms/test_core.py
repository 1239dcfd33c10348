import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hsrec_geo.transforms.filters import core_edges

NODE = st.integers(0, 7)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(NODE, NODE), max_size=16), st.tuples(*[st.integers(0, 3)] * 8))
def test_the_core_is_what_removing_one_weak_edge_at_a_time_leaves(edges, least):
    left = dict(enumerate(edges))

    def is_weak(node):
        return sum(edge.count(node) for edge in left.values()) < least[node]

    while weak := [number for number, edge in left.items() if any(map(is_weak, edge))]:
        del left[weak[0]]
    head, tail = np.array(edges, np.int64).reshape(-1, 2).T
    assert np.flatnonzero(core_edges(head, tail, np.array(least))).tolist() == list(left)
