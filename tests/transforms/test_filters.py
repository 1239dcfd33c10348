from collections import Counter

import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.datasets import synthetic


def slow_core(rows, count):
    users, items = (Counter(ids) for ids in zip(*rows, strict=True))
    kept = [(user, item) for user, item in rows if min(users[user], items[item]) >= count]
    return rows if kept == rows else slow_core(kept, count)


@pytest.mark.parametrize("seed", range(4))
def test_filtering_equals_loading_the_filtered_tables(seed):
    events, facts, items = synthetic(users=60, items=80, mean_length=6, seed=seed)
    facts = facts[facts["head"].isin(np.random.default_rng(seed).choice(items["item"], 120))]
    data = Dataset.from_frames(events, facts, items, require_facts=True, min_count=3)

    pairs = list(zip(events["user"], events["item"], strict=True))
    core = slow_core([pair for pair in pairs if pair[1] in set(facts["head"])], 3)
    kept = events[[pair in core for pair in pairs]]
    expected = Dataset.from_frames(
        kept, facts[facts["head"].isin(kept["item"])], items[items["item"].isin(kept["item"])]
    )
    assert data.to_tables()[1] == expected.to_tables()[1]
    lost = [loss["count"] for loss in data.report.dropped if loss["what"] == "events"]
    assert len(lost) == 2
    assert sum(lost) == len(events) - len(kept)


def test_a_listed_item_with_facts_needs_no_events():
    events = pd.DataFrame({"user": "u", "item": ["a", "b"]})
    items = pd.DataFrame({"item": ["a", "b", "c"], "brand": ["x", None, "x"]})
    data = Dataset.from_frames(events, items=items, require_facts=True)
    assert data.items.ids().tolist() == ["a", "c"]


@pytest.mark.parametrize(
    ("options", "message"), [({"min_count": 2}, "min_count=2"), ({"require_facts": True}, "kg=")]
)
def test_a_filter_that_leaves_nothing_says_so(options, message):
    with pytest.raises(InputError, match=message):
        Dataset.from_frames(pd.DataFrame({"user": [1], "item": 1}), **options)
