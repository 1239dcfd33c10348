"""Generated tables, written by the standard library in many ways, read back as they were made."""

import csv
import gzip
import io
import json
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import pyarrow as pa
import pytest
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from torch_geometric.data import HeteroData

from hsrec_geo import Dataset
from hsrec_geo.data import INTERACT

# Shrinking a failure through files takes minutes, and the examples are small as they are.
seeded = settings(
    max_examples=80, derandomize=True, deadline=None, database=None, phases=[Phase.generate]
)

AWKWARD = ["007", "7", "7.5", "1e5", "NA", "0", "true", "2024-01-31", "9223372036854775808"]
WORDS = st.text("ab1 ,;|\t\"'\né€", max_size=5).map("x{}y".format)
# In a TSV file, quotes around both a tab and a line break are taken for text.
ID = st.sampled_from(AWKWARD) | WORDS.filter(lambda word: not {"\t", "\n"} <= set(word))
SECOND = st.sampled_from([1_000_000_000, 1_000_000_001]) | st.integers(700_000_000, 4_000_000_000)
EVENTS = st.lists(st.tuples(ID, ID, SECOND), min_size=1, max_size=8)


def dated(layout, zone=UTC):
    return lambda second: datetime.fromtimestamp(second, zone).strftime(layout)


TIMES = {
    "seconds": int,
    "milliseconds": lambda second: second * 10**3,
    "nanoseconds": lambda second: second * 10**9,
    "decimal": "{}.0".format,
    "iso": dated("%Y-%m-%d %H:%M:%S"),
    "zoned": dated("%Y-%m-%dT%H:%M:%S%z", timezone(timedelta(hours=5, minutes=30))),
    "compact": dated("%Y%m%d%H%M%S"),
    "dotted": dated("%d.%m.%Y %H:%M:%S"),
    "month in words": dated("%d %b %Y %I:%M:%S %p"),
}


@st.composite
def delimited(draw, header, rows):
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t|")),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
    ).writerows([header, *rows])
    return text.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig"])))


@st.composite
def files(draw, header, rows):
    """A suffix, and the table in some format, with its columns in any order."""
    order = draw(st.permutations(range(len(header))))
    header, *rows = ([row[place] for place in order] for row in [header, *rows])
    records = [dict(zip(header, row, strict=True)) for row in rows]
    suffix = draw(st.sampled_from(["csv", "csv", "tsv", "jsonl", "json", "parquet"]))
    if suffix == "parquet":
        content = pd.DataFrame(records).to_parquet()
    elif suffix == "jsonl":
        content = "\n".join(map(json.dumps, records)).encode()
    elif suffix == "json":
        content = json.dumps(records, ensure_ascii=False).encode()
    else:
        content = draw(delimited(header, rows))
    return (f"{suffix}.gz", gzip.compress(content)) if draw(st.booleans()) else (suffix, content)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")

    def saved(data, header, rows):
        suffix, content = data.draw(files(header, rows))
        path = folder / f"{header[0]}.{suffix}"
        path.write_bytes(content)
        return path

    return saved


def events_of(data):
    events = data.interactions
    columns = data.users.ids(events.user), data.items.ids(events.item), events.time.tolist()
    return list(zip(*columns, strict=True))


def facts_of(data):
    ids = {"item": data.items.ids, "entity": data.entities.ids}
    return Counter(
        ((source, ids[source](head)), data.relations[name], (end, ids[end](tail)))
        for source, name, end in data.graph.edge_types[1:]
        for head, tail in data.graph[source, name, end].edge_index.T.tolist()
    )


@settings(seeded, max_examples=200)
@given(EVENTS, st.sampled_from(list(TIMES)), st.data())
def test_events_come_back_by_user_and_time_with_ties_in_order(saved, events, style, data):
    rows = [(user, item, TIMES[style](second)) for user, item, second in events]
    read = Dataset.from_files(saved(data, ["user", "item", "time"], rows))
    expected = sorted(events, key=lambda event: (event[0], event[2]))
    assert events_of(read) == [(user, item, second * 10**9) for user, item, second in expected]


@seeded
@given(
    st.lists(st.tuples(ID, st.sampled_from(["a.b", "a_b", "interact"]), ID), min_size=1), st.data()
)
def test_facts_come_back_once_with_linked_entities_as_their_items(saved, triples, data):
    triples = [(f"Q{head}", name, f"Q{tail}") for head, name, tail in triples]
    entities = st.sampled_from([node for head, _, tail in triples for node in (head, tail)])
    links = data.draw(st.dictionaries(ID, entities, min_size=1, max_size=4))
    read = Dataset.from_files(
        pa.table({"user": list(links), "item": list(links)}),
        saved(data, ["head", "relation", "tail"], triples),
        links=saved(data, ["item", "entity"], list(links.items())),
    )

    def nodes(entity):
        return [("item", item) for item in links if links[item] == entity] or [("entity", entity)]

    stated = {
        (h, name, t) for head, name, tail in triples for h in nodes(head) for t in nodes(tail)
    }
    assert facts_of(read) == Counter(fact for fact in stated if fact[0] != fact[2])


@seeded
@given(
    st.dictionaries(ID, st.lists(st.sampled_from(["War", "Café", "Sci-Fi"])), min_size=1), st.data()
)
def test_each_value_of_a_cell_becomes_one_fact(saved, genres, data):
    genres = genres | {"both": ["Noir", "War"]}
    rows = [(item, "|".join(own)) for item, own in genres.items()]
    events = pa.table({"user": ["ann"], "item": ["both"]})
    read = Dataset.from_files(events, items=saved(data, ["item", "genres"], rows))
    assert read.items.ids().tolist() == sorted(genres)
    assert facts_of(read) == Counter(
        {(("item", i), "genres", ("entity", f"genres:{g}")) for i in genres for g in genres[i]}
    )


NUMBER = st.integers(0, 12)
NODE = st.tuples(st.sampled_from(["item", "entity"]), NUMBER)


@seeded
@given(
    st.lists(st.tuples(NUMBER, NUMBER, SECOND), min_size=1, max_size=8),
    st.lists(st.tuples(NODE, st.sampled_from(["by", "of.kind"]), NODE), max_size=12),
)
def test_a_graph_keeps_its_events_and_its_distinct_facts(events, facts):
    graph, columns = HeteroData(), torch.tensor(events).T
    graph[INTERACT].edge_index, graph[INTERACT].time = columns[:2], columns[2]
    edges = {}
    for (source, head), name, (end, tail) in facts:
        edges.setdefault((source, name, end), []).append([head, tail])
    for key, pairs in edges.items():
        graph[key].edge_index = torch.tensor(pairs).T
    read = Dataset.from_graph(graph)

    expected = sorted(events, key=lambda event: (event[0], event[2]))
    assert events_of(read) == [
        (str(user), str(item), time * 10**9) for user, item, time in expected
    ]
    assert facts_of(read) == Counter(
        {((h[0], str(h[1])), name, (t[0], str(t[1]))) for h, name, t in facts if h != t}
    )
