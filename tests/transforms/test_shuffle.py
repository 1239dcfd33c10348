from hsrec_geo import Dataset
from hsrec_geo.datasets import synthetic
from hsrec_geo.transforms import shuffle_facts


def profiles(data):
    """Each item's entities."""
    facts = data.facts
    return [sorted(facts.tail[facts.head == item]) for item in range(len(data.items))]


def test_items_swap_their_facts_and_nothing_else_changes():
    events, facts, items = synthetic(users=20, items=120)
    data = Dataset.from_frames(events, facts[facts["head"] != "f1"], items)
    before, shuffled = profiles(data), shuffle_facts(data, seed=1)
    after = profiles(shuffled)
    assert sorted(after) == sorted(before)
    assert sum(old == new for old, new in zip(before, after, strict=True)) < 20
    assert after[data.items.indices(["f1"])[0]] == []
    assert shuffled.graph.edge_types == data.graph.edge_types
    assert shuffled.interactions.item.equal(data.interactions.item)
    assert profiles(data) == before
    assert profiles(shuffle_facts(data, seed=1)) == after != profiles(shuffle_facts(data, seed=2))
