"""Past a limit the refusal is clear and needs little memory. Below it, large things are read."""

import gzip
import json
import lzma
import os
import re
import subprocess
import sys
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import xlsxwriter
from torch_geometric.data import HeteroData

from hsrec_geo import Dataset, InputError, limits
from hsrec_geo.data import INTERACT
from hsrec_geo.models import MODELS, configure

PAGE = (Path(__file__).parents[1] / "docs" / "limits.md").read_text()
EVENTS = pd.DataFrame({"user": "ann", "item": ["a", "b"], "time": [1, 2]})
HEADER, SPARE_BYTES = b"user,item,time\n", 2**30


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def expanding(name, row, header=b""):
    """Four gigabytes, as a gzip file of four megabytes."""
    return write(name, gzip.compress(header) + gzip.compress(row * (2**22 // len(row))) * 2**10)


def endless_line(name):
    os.truncate(write(name, "0 4\n"), 2**32)
    return name


def parquet(column, groups=1):
    table = pa.table({"user": column, "item": column})
    with pq.ParquetWriter("t.parquet", table.schema, compression="zstd", store_schema=False) as out:
        for _ in range(groups):
            out.write_table(table)
    return "t.parquet"


def repeated(text, count):
    return pa.DictionaryArray.from_arrays(np.zeros(count, np.int8), [text])


def wide(count, delimiter=","):
    return delimiter.join(["user", "item", *map("c{}".format, range(count - 2))]) + "\n"


def graph(item=1, num_nodes=None, kind=0):
    graph = HeteroData()
    graph[INTERACT].edge_index = torch.tensor([[0, 0], [0, item]])
    graph[INTERACT].kind = torch.tensor([0, kind])
    if num_nodes:
        graph["user"].num_nodes = num_nodes
    return Dataset.from_graph(graph)


def kgat(folder, train="0 1 2\n"):
    write(f"{folder}/train.txt", train), write(f"{folder}/test.txt", "0 3\n")
    return folder


def zipped_graph():
    with zipfile.ZipFile(f"{kgat('zip')}/kg_final.txt.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("kg_final.txt", "0 0 4\n")
        archive.getinfo("kg_final.txt").file_size = 2**40
    return Dataset.load("zip")


def workbook(cells):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        for cell in cells:
            sheet.write(*cell)
    return "t.xlsx"


def feather(column, batches=1):
    table, packed = pa.table({"item": column}), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file("t.feather", table.schema, options=packed) as out:
        for _ in range(batches):
            out.write_table(table)
    return "t.feather"


def zipped(name):
    with zipfile.ZipFile("t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(name)
    return "t.zip"


def shared_entity():
    ids = np.arange(20_000)
    events, links = (pd.DataFrame({"item": ids, name: "x"}) for name in ("user", "entity"))
    kg = pd.DataFrame({"head": "x", "relation": "tag", "tail": ids})
    return Dataset.from_frames(events, kg, links=links)


def with_items(cell):
    return Dataset.from_frames(EVENTS, items=pa.table({"item": ["a", "b"], "tags": cell}))


def folder_of(name):
    return Path(name).parts[0]


read, load, many = Dataset.from_files, Dataset.load, np.arange(100_000)
REVIEW = b'{"reviewerID": "u", "asin": "a", "reviewText": "%s"}\n' % (b"so good " * 60)
TEXT, TABLE = limits.TEXT_EXPANSION, limits.TABLE_EXPANSION
PAST = {
    "gzip": (TEXT, lambda: read(expanding("t.csv.gz", b"u,i,1\n", HEADER))),
    "gzip of ratings": (
        TEXT,
        lambda: load(folder_of(expanding("a/ratings_A.csv.gz", b"u" * 500 + b",i,5,1\n"))),
    ),
    "gzip of reviews": (TEXT, lambda: load(folder_of(expanding("b/B_5.json.gz", REVIEW)))),
    "gzip of OGB": (
        TEXT,
        lambda: read(EVENTS, folder_of(expanding("c/raw/triplet-type-list.csv.gz", b"a,b,c\n"))),
    ),
    "zip": (TEXT, zipped_graph),
    "gzip in a zip": (TEXT, lambda: read(zipped(expanding("t.csv.gz", b"u,i,1\n", HEADER)))),
    "xz": (TEXT, lambda: read(write("t.xz", lzma.compress(b"u,i,1\n" * 2**19, preset=0) * 2**10))),
    "stray cell of a sheet": (
        TABLE,
        lambda: read(workbook([(0, 0, 1), (2**20 - 1, 2**14 - 1, 1)])),
    ),
    "sheet of one long text": (
        TABLE,
        lambda: read(workbook((row, 0, "x" * 32_000) for row in range(10_000))),
    ),
    "feather of many rows": (TABLE, lambda: read(feather(np.zeros(2**21), 40))),
    "feather of one long text": (TABLE, lambda: read(feather(repeated("x" * 10**6, 10**5)))),
    "parquet of many rows": (TABLE, lambda: read(parquet(pa.nulls(2**20, pa.int64()), 40))),
    "parquet of one long text": (TABLE, lambda: read(parquet(repeated("x" * 10**6, 10**5)))),
    "empty lines below many columns": (TABLE, lambda: read(write("t", wide(2000) + "\n" * 10**6))),
    "endless line": (limits.LINE_BYTES, lambda: read(endless_line("long.csv"))),
    "endless line of KGAT": (
        limits.LINE_BYTES,
        lambda: load(folder_of(endless_line(f"{kgat('d')}/valid.txt"))),
    ),
    "columns": (limits.COLUMNS, lambda: read(write("t", wide(10**5) + "1," * 10**5))),
    "columns of a frame": (limits.COLUMNS, lambda: read(pd.DataFrame(many[None]))),
    "ids as keys": (
        limits.COLUMNS,
        lambda: read(write("t", "".join(map('{{"{}":1}}\n'.format, many)))),
    ),
    "stray lines": (
        limits.STRAY_LINES,
        lambda: read(write("t", HEADER + b"u,i,1\n" * 4000 + b"x\n" * 10**7)),
    ),
    "long id": (limits.ID_BYTES, lambda: read(EVENTS.assign(item="x" * 10**6))),
    "cell of text": (limits.CELL_VALUES, lambda: with_items(["x", "a|" * 5_000_000])),
    "cell that is a list": (limits.CELL_VALUES, lambda: with_items([[], np.arange(200_000)])),
    "event types": (
        limits.EVENT_TYPES,
        lambda: read(pa.table([many] * 3, ["user", "item", "type"])),
    ),
    "relations": (limits.RELATIONS, lambda: read(EVENTS, pa.table([many] * 3, ["h", "r", "t"]))),
    "shared entity": (limits.COPIED_FACTS, shared_entity),
    "node number": (limits.UNUSED_NODES, lambda: graph(item=10**12)),
    "num_nodes": (limits.UNUSED_NODES, lambda: graph(num_nodes=10**9)),
    "kind": (limits.EVENT_TYPES, lambda: graph(kind=10**12)),
    "features": (
        limits.FEATURES,
        lambda: read(EVENTS, features=torch.zeros((2, 10**10), layout=torch.sparse_coo)),
    ),
}


def refuse_under_a_cap():
    """Prints what each case raises, in a process that may take only a little more memory."""
    import resource

    pa.set_cpu_count(1)
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (held + SPARE_BYTES,) * 2)
    raised = {}
    for name, (_, case) in PAST.items():
        try:
            raised[name] = repr(case())
        except Exception as error:
            raised[name] = f"{type(error).__name__}: {error}"
    print(json.dumps(raised))


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    # Allocators and threads that reserve addresses ahead would use up the cap.
    plain = {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "1", "OMP_NUM_THREADS": "1"}
    # Unless this is fixed, glibc raises it, and one case leaves the next a heap full of holes.
    plain["MALLOC_MMAP_THRESHOLD_"] = str(2**17)
    command, folder = [sys.executable, __file__], tmp_path_factory.mktemp("limits")
    return json.loads(subprocess.check_output(command, cwd=folder, env=os.environ | plain))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", PAST)
def test_past_a_limit_the_refusal_needs_little_memory(refusals, name):
    limit = PAST[name][0]
    assert refusals[name].startswith("InputError: ")
    assert f"has more than {limit.most:,} {limit.what}. {limit.advice}" in refusals[name]


def test_a_limit_is_the_most_that_is_read_and_its_refusal_names_the_cell(monkeypatch):
    monkeypatch.setattr(limits, "CELL_VALUES", replace(limits.CELL_VALUES, most=3))
    assert len(with_items(["x", "x|y|z"]).facts) == 4
    with pytest.raises(InputError, match='item table, row 2: column "tags" has more than 3 values'):
        with_items(["x", "w|x|y|z"])


@pytest.mark.parametrize("headed", [True, False])
def test_a_file_with_a_column_for_each_feature_may_have_long_lines(tmp_path, headed):
    x = np.random.default_rng(0).random((2, 1200))
    frame = pd.DataFrame(x, pd.Index(["a", "b"], name="item")).add_prefix("a_long_name_of_column_")
    frame.to_csv(tmp_path / "x.csv", header=headed)
    assert torch.equal(read(EVENTS, features=tmp_path / "x.csv").features, torch.tensor(x).float())


def test_a_parquet_file_may_have_large_categories_and_one_long_cell(tmp_path):
    frame = pd.DataFrame({"user": "ann", "item": pd.Categorical(many.astype(str)), "note": ""})
    frame.loc[0, "note"] = "x" * 10**6
    frame.to_parquet(tmp_path / "t.parquet")
    assert len(read(tmp_path / "t.parquet").items) == len(many)


def test_a_parquet_file_may_have_lists_of_categories(tmp_path):
    names = pa.array([f"a rather long name of tag {number}" for number in range(4000)])
    tags = pa.DictionaryArray.from_arrays(np.arange(40_000) % len(names), names)
    lists = pa.ListArray.from_arrays(np.arange(0, 40_001, 2), tags)
    pq.write_table(
        pa.table({"item": ["a", *map(str, range(19_999))], "tags": lists}), tmp_path / "t.parquet"
    )
    assert len(read(EVENTS, items=tmp_path / "t.parquet").facts) == 40_000


def test_a_json_array_may_be_one_long_line(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", replace(limits.LINE_BYTES, most=50))
    EVENTS.to_json(tmp_path / "t.json", orient="records")
    assert read(tmp_path / "t.json").items.ids().tolist() == ["a", "b"]


def test_a_huge_id_in_a_folder_is_only_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load(kgat("fits", f"0 1 {10**17}\n")).items.ids().tolist() == ["1", str(10**17), "3"]
    with pytest.raises(InputError, match=r"train\.txt, line 1: .* is not the numbers"):
        load(kgat("too-long", f"0 1 {10**30}\n"))
    write("ogb/raw/edge.csv", f"0,{10**17}\n"), write("ogb/raw/edge_reltype.csv", f"{10**17}\n")
    data = read(EVENTS, "ogb", links=pd.DataFrame({"item": ["a"], "entity": [0]}))
    assert data.entities.ids().tolist() == [str(10**17)]


@pytest.mark.parametrize("name", MODELS)
def test_every_setting_that_is_a_size_has_its_limit(name):
    # These cost no memory, or are bound by another setting.
    free = {"epochs", "patience", "seed", "sparse_rows", "heads"}
    sizes = {f.name for f in fields(MODELS[name][1]) if f.type in (int, int | None)} - free
    assert sizes >= {"max_length", "negatives"}
    for size in sizes:
        most = limits.SETTINGS[size]
        assert getattr(configure(name, **{size: most}), size) == most
        for absurd in (most + 1, 10**9):
            with pytest.raises(InputError, match=f"{size} must be between .* and {most}, not"):
                configure(name, **{size: absurd})


def test_the_page_states_every_limit_as_it_is():
    rows = re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", PAGE, re.MULTILINE)
    named = {name: getattr(x, "most", x) for name, x in vars(limits).items() if name.isupper()}
    settings = named.pop("SETTINGS")
    assert {name: int(most.replace(",", "")) for name, most in rows} == named | settings


if __name__ == "__main__":
    refuse_under_a_cap()
