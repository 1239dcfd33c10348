"""One table, saved in many ways, reads the same."""

import csv
import gzip
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsrec_geo import InputError
from hsrec_geo.io import DropReport, Schema, read_events
from hsrec_geo.io.delimited import read_delimited

CSV = 'user,item,time\nJosé,007,30\nZoë,"Tea, green",10\nJosé,O\'Hara,20\n'
ROWS = [("José", "007", 30), ("Zoë", "Tea, green", 10), ("José", "O'Hara", 20)]
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "time"])
TSV = FRAME.to_csv(sep="\t", index=False, lineterminator="\n")
BODY = CSV.split("\n", 1)[1]


def rows(source, **options):
    events = read_events(source, Schema(**options))
    seconds = (events.time // 10**9).tolist()
    return list(zip(events.user.to_pylist(), events.item.to_pylist(), seconds, strict=True))


SAME = {
    "plain": CSV,
    "tabs": TSV,
    "semicolons": TSV.replace("\t", ";"),
    "pipes": TSV.replace("\t", "|"),
    "double colons": TSV.replace("\t", "::"),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "quoted tabs": FRAME.to_csv(sep="\t", index=False, quoting=csv.QUOTE_ALL),
    "with an index": FRAME.to_csv(),
    "columns reversed": FRAME.iloc[:, ::-1].to_csv(index=False),
    "spaces after commas": CSV.replace(", ", "_").replace(",", ", ").replace("_", ", "),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "sep line": "sep=;\n" + TSV.replace("\t", ";"),
    "title": "Orders, 2024\n\n" + CSV,
    "padded title": "Orders,,\nExported:,2024-01-01,\n,,\n" + CSV,
    "no header": BODY,
    "title and no header": "Orders\n" + BODY,
    "empty rows": CSV.replace("30\n", "30\n\n  \n,,\n") + "\n\n",
    "totals": CSV + "Total,3,60\n",
    "footer": CSV + "3 rows exported\n",
    "two files joined": CSV.replace("10\n", "10\nuser,item,time\n"),
    "trailing commas": CSV.replace("\n", ",\n"),
    "trailing commas below the header": "user,item,time\n" + BODY.replace("\n", ",\n"),
    "header in words": "Customer ID,Product Code,Order Date\n" + BODY,
    "recbole header": "user_id:token,item_id:token,timestamp:float\n" + BODY,
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json array": FRAME.to_json(orient="records", indent=1),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_text_files(write, content):
    assert rows(write(content)) == ROWS


def test_compressed_files_parquet_and_frames(write, tmp_path):
    FRAME.to_parquet(tmp_path / "events.parquet")
    assert rows(tmp_path / "events.parquet") == ROWS
    assert rows(write(gzip.compress(CSV.encode()), "events.csv.gz")) == ROWS
    assert rows(FRAME) == rows(FRAME.set_index("user")) == rows(pd.DataFrame(ROWS)) == ROWS
    assert rows(FRAME.astype("category")) == rows(FRAME.astype(object)) == ROWS


def test_json_may_mix_numbers_and_text_in_ids(write):
    lines = '{"user": 1, "item": 7, "time": 1}\n{"user": 1, "item": "A7", "time": 2}\n'
    assert rows(write(lines)) == [("1", "7", 1), ("1", "A7", 2)]


def test_broken_json_is_not_read_as_csv(write):
    with pytest.raises(InputError, match="line 1 is not JSON"):
        read_events(write('# export\n{"user": 1, "item": 2}\n', "events.jsonl"))


def test_json_ids_that_look_like_dates_stay_as_written(write):
    line = '{"user": "a", "item": "2024-01-31", "time": "1970-01-01 00:00:05"}'
    assert rows(write(line)) == [("a", "2024-01-31", 5)]


@pytest.mark.parametrize("item", ["x€y", "x€€é|€y"])
def test_utf8_is_utf8_however_odd_it_looks(write, item):
    assert rows(write(f"user,item,time\nann,{item},1\n")) == [("ann", item, 1)]


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16", "utf-16-le", "gb18030"])
def test_any_other_encoding_must_be_named(write, encoding):
    path = write("user,item,time\nann,Łódź,1\n".encode(encoding))
    assert rows(path, encoding=encoding) == [("ann", "Łódź", 1)]
    with pytest.raises(InputError, match=r'is not UTF-8 text.*"cp1252".*"utf-16"'):
        rows(path)


def test_a_named_encoding_garbles_no_file_that_is_utf8(write):
    assert rows(write("user,item,time\na,b,1\n"), encoding="cp1252") == [("a", "b", 1)]
    for content, encoding in [(CSV, "cp1252"), ("user,item\nab,cd\n", "utf-16")]:
        with pytest.raises(InputError, match=f"is UTF-8 text, which {encoding} would garble"):
            rows(write(content), encoding=encoding)
    with pytest.raises(InputError, match=r"ansii. is unknown"):
        rows(write(CSV), encoding="ansii")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ([r'"The \"Blue\" Road; a Diary"'], ['The "Blue" Road; a Diary']),
        ([r'"5\" Comb"', r'"12\""', r'"a\\b\c"'], ['5" Comb', '12"', r"a\b\c"]),
        ([r'"say \"hi\""', r'"slip \"'], ['say "hi"', "slip \\"]),
        ([r'"C:\"', r'"a\""b"'], ["C:\\", r"a\"b"]),
    ],
)
def test_a_backslash_escapes_a_quote_only_if_the_file_needs_that(write, written, meant):
    text = '"user";"item";"time"\n' + "".join(f'"ann";{cell};"1"\n' for cell in written)
    assert [item for _, item, _ in rows(write(text))] == meant


def test_quotes_in_unquoted_tab_files_are_text(write):
    path = write('user\titem\ttime\na\t"Heroes\t1\nb\t12"\t2\n')
    assert rows(path) == [("a", '"Heroes', 1), ("b", '12"', 2)]


def test_a_quote_far_below_the_sample_is_honoured(write):
    path = write("user,item,time\n" + "a,b,1\n" * 5_000 + 'a,"b,\nc",2\n')
    assert rows(path)[-2:] == [("a", "b", 1), ("a", "b,\nc", 2)]


def test_lines_that_are_not_data_are_reported(write):
    events = read_events(write("Orders\n" + CSV + "Total,3,60\n"))
    assert [(loss["what"], loss["count"]) for loss in events.report.dropped] == [("lines", 1)] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "events.csv is empty"),
        ("user,item,time\n", "has no rows"),
        ("user,item,time", "has no rows"),
        ("Orders\n\n" + CSV + "\na,b,1,2\n", "row 8: 4 cells where the table has 3"),
        (CSV + "a;b;1\n", "row 5 has another delimiter"),
        ("Orders\n" + CSV + "note\n\na,b,soon\n", 'row 8: time "soon"'),
        ('user,time,item\na,1,"b\nc,2,d\n', "line 2: a cell opens with a quote"),
        ('{"user": 1, "item": 2}\n{"user": 1, item}\n', "line 2 is not JSON"),
        ('{"user": [2, 3], "item": 1}\n', "row 1: user .* is not a single value"),
        ('[{"user": 1, "item": 2}, 3]', "row 2 is not a record"),
        pytest.param('[{"user": ' + "[" * 5000, "nested too deeply", id="nested"),
        (b"PK\x03\x04....", "cut off"),
        (b"PAR1 cut short", "cannot be read"),
    ],
)
def test_errors_name_the_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        rows(write(content))


def test_what_is_not_a_table(tmp_path):
    for source, message in [(tmp_path / "x.csv", "no such file"), (tmp_path, "folder"), (3, "int")]:
        with pytest.raises(InputError, match=message):
            read_events(source)


CELL = st.text("ab1 ,;|\"'\né", max_size=6).map("x{}y".format)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_comes_back(cells, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("user", "item"), *cells])
    table = read_delimited(
        [text.getvalue().encode()], "t", frozenset({"user", "item"}), DropReport()
    )
    assert list(zip(*(table.text(c).to_pylist() for c in ("user", "item")), strict=True)) == cells
