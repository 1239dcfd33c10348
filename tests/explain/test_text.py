import unicodedata
from datetime import datetime

import pytest

from hsrec_geo.explain import Explanation, Node, PastEvent, Report

USER, FILM = Node("user", "196"), Node("item", "89", "Blade Runner")


def test_the_best_reasons_are_listed_and_the_others_summed(scored):
    paths = tuple(
        scored(f"{item} | genre> | Noir | <genre | 89", value)
        for item, value in zip("ABCDE", [0.2, 1.3, -0.4, 0.6, 0.1], strict=True)
    )
    assert str(Explanation(FILM, 4.0, paths, repeat=0.9)).splitlines() == [
        "Blade Runner: you chose B, which has the same genre, Noir (+1.3)",
        "  you chose it before (+0.9)",
        "  you chose D, which has the same genre, Noir (+0.6)",
        "  you chose A, which has the same genre, Noir (+0.2)",
        "  2 other paths (-0.3)",
        "  score 4: paths +1.8, repeat +0.9, sequence +1.3",
    ]


def test_a_path_that_lowered_the_score_is_no_reason(scored):
    explanation = Explanation(FILM, 1.5, (scored("A | sequel> | 89", -0.5),))
    assert str(explanation).splitlines() == [
        "Blade Runner: no path through the graph helped",
        "  1 path (-0.5)",
        "  score 1.5: paths -0.5, sequence +2",
    ]


@pytest.mark.parametrize(
    ("flags", "notice"),
    [({"fallback": True}, "popular items"), ({"scores_paths": False}, "does not score paths")],
)
def test_a_report_without_paths_says_why(flags, notice):
    first, second = str(Report(USER, (Explanation(FILM, 2.5),), **flags)).splitlines()
    assert notice in first
    assert second == "Blade Runner: score 2.5"


def test_the_history_with_its_attention(attended):
    paths = (attended("Alien | sequel> | 89", 0.25), attended("Heat | <remake | 89", 0.75))
    history = (
        PastEvent(Node("item", "Alien"), datetime(1997, 9, 20), (attended("Alien"),)),
        PastEvent(Node("item", "Heat")),
        PastEvent(FILM, datetime(1998, 1, 2, 3, 4), paths),
    )
    assert Report(USER, (), history).to_text(history=True).splitlines()[3:] == [
        "1. Alien (1997-09-20)",
        "  100% no link to an earlier choice",
        "2. Heat",
        "3. Blade Runner (1998-01-02 03:04)",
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
