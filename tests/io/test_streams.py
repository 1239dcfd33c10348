"""A file is read whole, or not at all."""

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsrec_geo import Dataset, InputError
from hsrec_geo.io import streams

FRAME = pd.DataFrame({"user": "ann", "item": range(2000), "time": range(2000)})


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "csv.zst", "csv.lz4", "parquet"])
def test_a_file_that_is_cut_off_anywhere_is_refused(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(streams, "_CHUNK_BYTES", 1000)
    path = tmp_path / f"events.{suffix}"
    with pa.output_stream(path) as out:
        out.write(FRAME.to_parquet() if suffix == "parquet" else FRAME.to_csv().encode())
    whole = path.read_bytes()
    assert len(Dataset.from_files(path).interactions) == len(FRAME)
    for end in [*range(4, len(whole), len(whole) // 9), -4, -1]:
        path.write_bytes(whole[:end])
        with pytest.raises(InputError, match=f"{path.name} cannot be read.* cut off.* again"):
            Dataset.from_files(path)


def test_a_file_too_large_for_memory_is_named(write, monkeypatch):
    monkeypatch.setattr("pyarrow.csv.read_csv", lambda *_, **__: bytes(2**60))
    with pytest.raises(InputError, match=r"events\.csv does not fit in memory"):
        Dataset.from_files(write("user,item\na,b\n"))


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("a\n\r", min_size=1, max_size=5).map(str.encode), max_size=6))
def test_blocks_hold_every_byte_and_end_with_lines(chunks):
    blocks = list(streams.whole_lines(chunks, "file"))
    assert blocks
    assert b"".join(blocks) == b"".join(chunks)
    assert all(block.endswith((b"\n", b"\r")) for block in blocks[:-1])
