import numpy as np
import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.io import Schema, read_events


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("what_happened", ["like", "dislike"]),
        ("x", ["ProductViewed", "add_to_cart", "Order Completed"]),
        ("rating", ["thumbs_up", "thumbs_down"]),
        ("user_reaction", ["ja", "nein"]),
        ("is_liked", ["1", "0"]),
    ],
)
def test_kinds_of_feedback_need_a_target_under_any_name(log, name, kinds):
    log[name] = np.resize(kinds, len(log))
    with pytest.raises(InputError, match=f'"{name}" holds the event types.*target='):
        read_events(log)
    events = read_events(log, Schema(target=kinds[:1]))
    assert events.target.tolist() == (log[name] == kinds[0]).tolist()
    later = read_events(log.rename(columns={name: "feedback"}), events.schema)
    assert later.target.tolist() == events.target.tolist()


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("device", ["phone", "watch"]),
        ("country", ["DE", "FR"]),
        ("channel", ["email", "paid click"]),
        ("shop", ["Berlin", "Paris", "Google Play"]),
        ("verified_purchase", [True, False]),
        ("reordered", [0, 1]),
        ("vote", range(12)),
        ("label", ["EMI", "Sony", "Warp"]),
    ],
)
def test_context_is_no_feedback(log, name, cells):
    assert read_events(log.assign(**{name: np.resize(cells, len(log))})).target.all()


def test_the_type_of_a_product_is_no_event_type(log):
    assert read_events(log.assign(type=np.where(log["item"] % 2, "shirt", "coat"))).kind is None


@pytest.mark.parametrize("name", ["label", "label:float", "is_click"])
@pytest.mark.parametrize(
    "cells", [[1, 0, 0], ["1.0", "0.0", "0.0"], [True, False, False], [1, -1, -1]]
)
def test_label_0_is_no_positive(log, name, cells):
    data = Dataset.from_frames(log.assign(**{name: cells * 24}))
    assert data.interactions.target.tolist() == [True, False, False] * 24
    assert read_events(log[:2].assign(**{name: [False, True]}), data.schema).target.tolist() == [
        False,
        True,
    ]


def test_labels_without_a_header(log, write):
    text = log.assign(timestamp=[0, 1] * 36).to_csv(index=False, header=False)
    assert read_events(write(text)).target.tolist() == [False, True] * 36


def test_ratings_of_yes_or_no_are_targets_like_any_low_rating(log):
    log["rating"] = [1, -1] * 36
    events = read_events(log)
    assert events.target.sum() == 72
    assert "min_rating=1" in events.report.notes[0]
    assert len(read_events(log, Schema(min_rating=1))) == 36
