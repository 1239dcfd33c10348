"""One table reads the same in every format, and cut into parts."""

import datetime
import gzip
import io
import lzma
import os
import sys
import threading
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.json
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from hsrec_geo import Dataset, InputError
from hsrec_geo.io import Schema, read_events

DAY = 1_700_006_400
ROWS = [("7", "é", DAY), ("8", "007", DAY + 30), ("7", "NA", DAY + 60)]
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "time"])
CSV = FRAME.to_csv(index=False).encode()
HEADER, *LINES = CSV.splitlines(keepends=True)


def rows(source, **options):
    events = read_events(source, Schema(**options))
    seconds = (events.time // 10**9).tolist()
    return list(zip(events.user.to_pylist(), events.item.to_pylist(), seconds, strict=True))


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    options = {"default_date_format": "dd/mm/yyyy hh:mm"}
    with xlsxwriter.Workbook(buffer := io.BytesIO(), options) as book:
        for title, cells in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(cells):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


def arrow(new_writer):
    table, sink = pa.table(FRAME), io.BytesIO()
    with new_writer(sink, table.schema) as writer:
        writer.write_table(table, 2)
    return sink.getvalue()


def when(second):
    return datetime.datetime.fromtimestamp(second, datetime.UTC).replace(tzinfo=None)


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, content in files.items():
            (path := tmp_path / "parts" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return tmp_path / "parts"

    return folder


SHEET = [list(FRAME), *([int(user), item, when(time)] for user, item, time in ROWS)]
CLOCKED = [[user, item, time.date(), time.time()] for user, item, time in SHEET[1:]]
FILES = {
    "t.CSV.GZ": gzip.compress(CSV),
    "000000000000": gzip.compress(CSV),
    "unpacked-by-a-browser.csv.gz": CSV,
    "t.csv.xz": lzma.compress(CSV),
    "t.zip": zipped({"out/t.csv": CSV, "__MACOSX/out/._t.csv": b"\0\5", "README.txt": b"Hello"}),
    "parts.zip": zipped(
        {"10.csv.gz": gzip.compress(HEADER + LINES[2]), "9.csv": CSV[: -len(LINES[2])]}
    ),
    "workbook.zip": zipped({"t.xlsx": workbook(Orders=SHEET)}),
    "t.feather": arrow(pa.ipc.new_file),
    "t.arrows": arrow(pa.ipc.new_stream),
    "t.xlsx": workbook(Orders=SHEET),
    "titled.xlsx": workbook(Orders=[[], ["Orders"], *[[]] * 300, *SHEET, [], ["Total", 3]]),
    "sheets.xlsx": workbook(Notes=[["Hello"]], Goods=[["sku"], ["é"]], Orders=SHEET, Spare=[]),
    "clock.xlsx": workbook(Orders=[["user", "item", "date", "time"], *CLOCKED]),
}


@pytest.mark.parametrize("name", FILES)
def test_formats(write, name):
    assert rows(write(FILES[name], name)) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook(May=SHEET, June=SHEET), r'several sheets \("May", "June"\)'),
        (workbook(Orders=[[], *SHEET, [9, "x", "soon"]]), 'row 6: time "soon"'),
        (workbook(Orders=[]), "is empty"),
        (
            zipped({"a.csv": CSV, "b.csv": b"item,title\nx,X\n"}),
            'b.csv has the columns "item", "title"',
        ),
        (zipped({"a.zip": FILES["t.zip"]}), "an archive within an archive"),
        (zipped({"mimetype": b"spreadsheet"}), "no .xlsx workbook"),
        (FILES["t.xlsx"][:-30], "cut off"),
        (FILES["t.csv.xz"][:-5], "cut off"),
        (FILES["t.feather"][:-5], "cut off"),
        (b"\xd0\xcf\x11\xe0 and no more", "save it again"),
        (b"Obj\x01\x04", "Avro"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        rows(write(content))


@pytest.mark.parametrize(
    ("module", "content"),
    [("fastexcel", FILES["t.xlsx"]), ("pyoxigraph", "<a> <b> <c> .\n")],
    ids=["xlsx", "nt"],
)
def test_a_missing_extra_is_named(write, monkeypatch, module, content):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=f"pip install {module}"):
        rows(write(content))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
@pytest.mark.parametrize("content", [CSV, gzip.compress(CSV), FRAME.to_parquet()], ids=len)
def test_pipes(tmp_path, monkeypatch, content):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[content]).start()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert rows(pipe) == rows("-") == ROWS


def test_a_folder_a_pattern_and_a_list_of_parts(folder):
    typed = pd.DataFrame({"Time": [DAY + 60.0], "Item": ["NA"], "User": [7]})
    parts = {
        "day-1.csv": HEADER + LINES[0],
        "day-2.csv.gz": gzip.compress(f"item;time;user\n007;{DAY + 30};8.0\n".encode()),
        "day-3.csv": b"",
        "day-4.csv": HEADER,
        "day-10.parquet": typed.to_parquet(),
    }
    beside = ["_SUCCESS", ".day-1.csv.crc", "_temporary/0/day-5.csv", "README.md"]
    place = folder(parts | dict.fromkeys(beside, b"a,b\n1,2\n"))
    listed = [place / name for name in parts]
    for source in (place, f"{place}/*", place / "day-*", f"{place}/**", listed, [*listed, place]):
        assert rows(source) == ROWS


def test_a_column_without_a_role_may_be_added_later(folder, caplog):
    later = FRAME[1:].assign(shop="web").to_csv(index=False).encode()
    assert rows(folder({"1.csv": HEADER + LINES[0], "2.csv": later})) == ROWS
    assert '1.csv lacks "shop"' in caplog.text


def test_only_the_first_part_may_have_a_header(folder):
    assert rows(folder({"xaa": HEADER + LINES[0], "xab": b"".join(LINES[1:])})) == ROWS


def test_parts_may_hold_times_in_different_types(folder):
    times = pd.to_datetime(FRAME["time"], unit="s")
    kinds = [times.dt.as_unit("ms"), times.dt.tz_localize("UTC"), times.astype(str)]
    files = {
        f"{n}.parquet": FRAME.assign(time=t)[n : n + 1].to_parquet() for n, t in enumerate(kinds)
    }
    assert rows(folder(files)) == ROWS


def test_hive_partitions_are_columns(tmp_path):
    table = pa.table(FRAME.assign(type=["add to cart", "view", None]))
    pq.write_to_dataset(table, tmp_path, partition_cols=["type", "user"])
    assert rows(tmp_path, target=["view"]) == ROWS[:2]
    assert read_events(f"{tmp_path}/type=add*").kind.to_pylist() == ["add to cart"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"b.csv": HEADER + b"7,x,soon\n"}, 'b.csv, row 2: time "soon"'),
        ({"b.csv": b"user,item,date\n7,x,1\n"}, 'b.csv has the columns "user", "item", "date"'),
        ({"b.csv": b"user,item\n7,x\n"}, "only the parts of one table"),
        ({"a.csv.gz": gzip.compress(CSV)}, "two copies of one part"),
        ({"_delta_log/0.json": b"{}"}, "Delta"),
    ],
)
def test_what_is_wrong_with_a_part_is_named(folder, files, message):
    with pytest.raises(InputError, match=message):
        rows(folder({"a.csv": CSV} | files))


def test_every_table_may_come_in_parts(folder):
    tables = {
        "kg": (b"head,relation,tail\n", b"Q1,by,Lee\n", b"Q2,by,Ek\n"),
        "links": (b"item,entity\n", b"007,Q1\n", b"NA,Q2\n"),
        "items": (b"item,title\n", b"007,Bond\n", b"NA,Nay\n"),
        "features": (b"item,x\n", b"007,1\n", b"NA,2\n"),
    }
    for name, (header, *lines) in tables.items():
        place = folder({f"{name}/{n}.csv": header + line for n, line in enumerate(lines)})
    data = Dataset.from_files(
        FRAME,
        place / "kg",
        f"{place}/items/*",
        place / "links",
        features=sorted(place.glob("f*/*")),
    )
    assert (len(data.facts), data.titles.tolist()) == (2, ["Bond", "Nay", None])
    assert data.features.flatten().tolist() == [1, 2, 0]


TRIPLES = r"""# Films
<http://kg.example/F0> <http://kg.example/ns#director> _:lee .
<http://kg.example/F1>	<http://kg.example/ns#director>	_:lee	.
_:lee <http://kg.example/label> "Ann \"Van\" L\u00E9e"@en .
<http://kg.example/F1> <http://kg.example/rank> "007"^^<http://kg.example/int> .
"""


@pytest.mark.parametrize("name", ["kg.nt", "no-suffix"])
@pytest.mark.parametrize("form", ["<http://kg.example/F{}>", "http://kg.example/F{}"])
def test_ntriples(write, name, form):
    links = pd.DataFrame({"item": ["007", "NA"], "entity": map(form.format, "01")})
    data = Dataset.from_files(FRAME, write(TRIPLES, name), links=links)
    assert list(data.relations.values()) == ["director", "label", "rank"]
    assert data.entities.ids().tolist() == ["_:lee", 'label:Ann "Van" Lée', "rank:007"]
    assert sorted(data.facts.head[data.facts.head < len(data.items)]) == [0, 1, 1]
    with pytest.raises(InputError, match=r"is not N-Triples.*at line"):
        Dataset.from_files(FRAME, write(TRIPLES + "<a> <b>\n", name))


def test_arrow_reads_no_memory_that_python_owns(write, monkeypatch):
    """Its threads would abort the process, if they let go of such memory during the exit."""
    allocated, sources, allocate = set(), [], pa.allocate_buffer

    def recording(size):
        allocated.add((buffer := allocate(size)).address)
        return buffer

    def checking(read):
        def check(source, *options, **more):
            buffer = source if isinstance(source, pa.Buffer) else source.read_buffer()
            sources.append(buffer.address in allocated)
            return read(pa.BufferReader(buffer), *options, **more)

        return check

    files = [
        CSV,
        FRAME.to_parquet(),
        FRAME.to_json(orient="records", lines=True),
        FILES["t.feather"],
    ]
    monkeypatch.setattr(pa, "allocate_buffer", recording)
    readers = {pa.csv: "read_csv", pq: "ParquetFile", pa.json: "read_json", pa.ipc: "open_file"}
    for module, name in readers.items():
        monkeypatch.setattr(module, name, checking(getattr(module, name)))
    assert [rows(Path(write(content))) for content in files] == [ROWS] * 4
    assert sources == [True] * 4
