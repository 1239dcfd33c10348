import unicodedata
from datetime import datetime

import pytest

from hsrec_geo.explain import Explanation, Node, PastEvent, Report

USER, FILM = Node("user", "196"), Node("item", "89", "Blade Runner")


def test_reasons_are_grouped_by_past_item_and_the_strongest_either_way_are_named(scored):
    shares = {"A": [1.0], "B": [0.5, 0.6, 0.3, 0.1, 0.1], "C": [-0.4], "D": [0.2], "E": [0.1]}
    paths = tuple(
        scored(f"{item} | genres> | G{number} | <genres | 89", value)
        for item, values in shares.items()
        for number, value in enumerate(values)
    )
    assert str(Explanation(FILM, 4.0, paths, repeat=0.9, rank=2)).splitlines() == [
        "Blade Runner: rank 2, score 4.00",
        "  +1.60  you chose B",
        "         +0.60  which has the same genre, G1",
        "         +0.50  which has the same genre, G0",
        "         +0.30  which has the same genre, G2",
        "         +0.20  2 other paths",
        "  +1.00  you chose A, which has the same genre, G0",
        "  +0.90  you chose it before",
        "  +0.20  you chose D, which has the same genre, G0",
        "  -0.40  you chose C, which has the same genre, G0",
        "  +0.10  paths from 1 other past item",
        "  +0.60  the pattern of your history",
        "  by term: facts +2.50, repeat +0.90, sequence +0.60",
    ]


@pytest.mark.parametrize(
    ("place", "trend", "heading", "ending"),
    [
        ({"rank": 7630}, -1, "rank 7,630, score 1.00", "; this trails it in trend (-3.00)"),
        ({"excluded": "seen"}, 3, "left out as seen, score 5.00", ""),
        ({"rank": 11}, 3, "rank 11, score 5.00", "; this was not among the items retrieved"),
    ],
)
def test_an_item_outside_the_first_ten_is_set_beside_the_tenth(place, trend, heading, ending):
    tenth = Explanation(Node("item", "Heat"), 3.0, terms={"trend": 2.0, "sequence": 1.0})
    why = Explanation(FILM, trend + 2, terms={"trend": trend}, tenth=tenth, **place)
    assert str(why).splitlines()[:2] == [
        f"Blade Runner: {heading}",
        f"  the tenth place, Heat, scores 3.00{ending}",
    ]


def test_a_model_without_paths_gives_only_scores():
    first, second = str(Report(USER, (Explanation(FILM, 2.5),), scores_paths=False)).splitlines()
    assert "does not score paths" in first
    assert second == "Blade Runner: score 2.50"


def test_the_history_with_its_attention(attended):
    paths = (attended("Alien | sequel> | 89", 0.25), attended("Heat | <remake | 89", 0.75))
    history = (
        PastEvent(Node("item", "Alien"), datetime(1997, 9, 20), (attended("Alien"),)),
        PastEvent(Node("item", "Heat"), rating=0.5),
        PastEvent(FILM, datetime(1998, 1, 2, 3, 4), paths),
    )
    assert Report(USER, (), history, events=2698).to_text(history=True).splitlines()[2:] == [
        "History, oldest first (the latest 3 of 2,698 events):",
        "2696. Alien (1997-09-20)",
        "  100% no path from an earlier choice was sampled",
        "2697. Heat, rated 0.5",
        "2698. Blade Runner (1998-01-02 03:04)",
        "   75% you chose Heat, which is the remake of 89",
        "   25% you chose Alien, whose sequel is 89",
    ]


@pytest.mark.parametrize("fallback", [False, True])
def test_control_characters_never_reach_the_terminal(scored, attended, fallback):
    def text(title):
        route, item = (
            f"{title}1 | {title}> | {title}2 | <{title} | {title}",
            Node("item", "1", title),
        )
        explanations = (Explanation(item, 1.0, (scored(route),)),)
        history = (PastEvent(item, paths=(attended(route),)),)
        return Report(Node("user", title), explanations, history, fallback).to_text(history=True)

    controls = "".join(c for c in map(chr, range(256)) if unicodedata.category(c) == "Cc")
    assert text(f"a{controls}\u2028\u202e\ud800b") == text("a b")
