import doctest
import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from hsrec_geo.explain import Explanation, GraphPath, Node, PastEvent, Relation, Report, report

USER, FILM = Node("user", "007"), Node("item", "89", "Blade Runner")


def test_the_parts_add_up_to_the_score(scored):
    paths = (scored("A | r> | 89", -0.5), scored("B | r> | 89", 2.0), scored("C | r> | 89", 1e-4))
    explanation = Explanation(FILM, 4.0, paths, repeat=0.25)
    assert explanation.sequence == pytest.approx(2.2499)
    assert [path.contribution for path in explanation.paths] == [2.0, 1e-4, -0.5]
    assert explanation.helpful_paths == (paths[1],)


def test_the_json_document(scored):
    path = scored("Alien | film.director> | m.1 | <film.director | 89", 1.5)
    records = Report(USER, (Explanation(FILM, 4.0, (path,), repeat=0.5),)).to_records()
    assert json.loads(json.dumps(records)) == [
        {
            "user": "007",
            "item": "89",
            "title": "Blade Runner",
            "score": 4.0,
            "repeat": 0.5,
            "sequence": 2.0,
            "terms": {"facts": 1.5, "repeat": 0.5, "sequence": 2.0},
            "fallback": False,
            "rank": None,
            "excluded": None,
            "rule": None,
            "tenth": None,
            "trails": {},
            "reasons": [
                {"text": text, "contribution": x, "term": term, "source": source, "details": []}
                for text, x, term, source in [
                    ("you chose Alien, which has the same director, m.1", 1.5, None, "Alien"),
                    ("you chose it before", 0.5, "repeat", None),
                    ("the pattern of your history", 2.0, "sequence", None),
                ]
            ],
            "paths": [
                {
                    "nodes": [
                        {"type": "user", "id": "196", "label": None},
                        {"type": "item", "id": "Alien", "label": None},
                        {"type": "entity", "id": "m.1", "label": None},
                        {"type": "item", "id": "89", "label": None},
                    ],
                    "relations": ["interact", "film.director", "film.director"],
                    "directions": ["forward", "forward", "backward"],
                    "contribution": 1.5,
                    "term": "facts",
                }
            ],
        }
    ]


def test_the_history_is_json_too(attended):
    paths = (attended("A | r> | 89", 0.25), attended("B | r> | 89", 0.75))
    history = (PastEvent(FILM), PastEvent(FILM, datetime(2024, 2, 1, tzinfo=UTC), paths))
    first, second = json.loads(json.dumps(Report(USER, (), history).to_dict()))["history"]
    assert (first["time"], second["time"]) == (None, "2024-02-01T00:00:00+00:00")
    assert [path["attention"] for path in second["paths"]] == [0.75, 0.25]


def test_malformed_paths_are_refused(scored):
    with pytest.raises(ValueError, match="2 nodes and 2 relations"):
        GraphPath((USER, FILM), (Relation("interact"), Relation("genre")))
    with pytest.raises(ValueError, match="needs a fact"):
        scored("Alien")


def test_the_docstring_example_runs():
    failed, attempted = doctest.testmod(report)
    assert attempted
    assert not failed


def test_reports_need_no_torch():
    code = "import sys, hsrec_geo.explain; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
