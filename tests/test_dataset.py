import json

from hsrec_geo import Dataset

EVENTS = """\
user,item,date,rating
ann,a,2024-01-01,5
ann,b,2024-01-01,4
ann,a,2024-01-03,5
bo,a,2024-01-02,4
bo,c,2024-01-04,1
"""
FACTS = "head,relation,tail\na,genre,Drama\nb,genre,Drama\na,by,Lee\nLee,born,Oslo\n"
ITEMS = "item,title\na,Alpha\nd,Delta\n"


def test_summary_of_three_files(tmp_path):
    paths = [tmp_path / name for name in ("events.csv", "facts.csv", "items.csv")]
    for path, text in zip(paths, (EVENTS, FACTS, ITEMS), strict=True):
        path.write_text(text)
    data = Dataset.from_files(*paths, min_rating=4)
    assert repr(data) == "Dataset(2 users, 3 items, 4 events, 4 facts)"
    assert json.loads(json.dumps(data.summary())) == {
        "users": 2,
        "items": 3,
        "events": 4,
        "triples": 4,
        "items_with_facts": 2,
        "items_with_events": 2,
        "items_with_titles": 2,
        "items_available": 3,
        "entities": 3,
        "steps": 3,
        "targets": 4,
        "repeats": 1,
        "event_types": {},
        "period": {"first": "2024-01-01T00:00:00", "last": "2024-01-03T00:00:00"},
        "history_length": {"min": 1, "median": 1, "mean": 2.0, "p90": 1, "max": 3},
        "relations": {
            "born": {"triples": 1, "items": 0, "coverage": 0.0},
            "by": {"triples": 1, "items": 1, "coverage": 0.3333},
            "genre": {"triples": 2, "items": 2, "coverage": 0.6667},
        },
        "hubs": [{"entity": "Drama", "degree": 2}, {"entity": "Lee", "degree": 2}],
        "columns": {"user": "user", "item": "item", "time": "date", "rating": "rating"},
        "target": [],
        "date_format": "ISO8601",
        "item_columns": {"item": "id", "title": "title"},
        "dropped": [{"what": "events", "count": 1, "why": "rated below 4"}],
        "notes": [],
    }
