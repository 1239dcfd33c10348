import pytest

from hsrec_geo.explain import Node, PastEvent
from hsrec_geo.explain.drift import interest_drift

FILM = Node("item", "B")


@pytest.fixture
def history_of(attended):
    return lambda genres: [
        PastEvent(FILM, paths=(attended(f"A | genre> | {genre} | <genre | B"),)) for genre in genres
    ]


def shares(history, **options):
    return {found.entity.id: found.share for found in interest_drift(history, **options)}


def test_attention_is_divided_among_the_entities_of_a_path(attended):
    paths = (
        attended("A | actor> | X | spouse> | Y | <actor | B", 0.5),
        attended("A | actor> | X | <actor | B", 0.25),
        attended("A | sequel> | B", 0.25),
        attended("A | actor> | Z | <actor | B", 0.0),
    )
    history = [PastEvent(FILM, paths=(attended("B"),)), PastEvent(FILM, paths=paths)]
    assert shares(history) == {"X": (0, 0.5), "Y": (0, 0.25)}


def test_the_strongest_interests_are_kept_in_order_of_time(history_of):
    history = history_of(["Adventure"] * 2 + ["Western"] + ["Drama"] * 3)
    assert list(shares(history, limit=2)) == ["Adventure", "Drama"]


def test_a_long_history_is_smoothed_without_fading_at_its_ends(history_of):
    found = shares(history_of(["Adventure"] * 5 + ["Drama"] * 5))
    assert found["Adventure"] == pytest.approx([1, 1, 1, 1, 0.75, 0.25, 0, 0, 0, 0])


def test_no_entities_give_no_drift():
    assert interest_drift([]) == interest_drift([PastEvent(FILM)]) == []
