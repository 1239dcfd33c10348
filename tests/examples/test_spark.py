import os
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from hsrec_geo import Dataset, Recommender
from hsrec_geo.datasets import synthetic

EXAMPLE = Path(__file__).parents[2] / "examples" / "spark.py"
USERS = [*range(1, 41), 999]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    data = Dataset.from_frames(*synthetic(users=40, items=48, mean_length=6))
    Recommender("hsrec", dim=8, epochs=1, refit=False).fit(data).save(folder / "model")
    return folder


def assert_as_from_one_process(found, folder):
    wanted = Recommender.load(folder / "model").recommend(USERS)[list(found)]
    found, wanted = (x.sort_values(["user", "rank"], ignore_index=True) for x in (found, wanted))
    pd.testing.assert_frame_equal(found, wanted, check_dtype=False, atol=1e-4)


def test_a_partition_is_served_batch_by_batch(folder):
    batches = pa.table({"user": USERS}).to_batches(max_chunksize=20)
    lists = runpy.run_path(str(EXAMPLE))["lists"](str(folder / "model"), 10, iter(batches))
    assert_as_from_one_process(pa.Table.from_batches(lists).to_pandas(), folder)


def test_a_local_spark_writes_everyones_lists(folder):
    pytest.importorskip("pyspark", reason="run make spark")
    pd.DataFrame({"user": USERS * 2}).to_parquet(folder / "users.parquet")
    local = {
        "PYSPARK_SUBMIT_ARGS": "--master local[2] --conf spark.ui.enabled=false pyspark-shell",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
    }
    command = [sys.executable, EXAMPLE, folder / "model", "users.parquet", "lists"]
    subprocess.run(command, cwd=folder, env=os.environ | local, check=True, timeout=300)
    assert len(list(folder.glob("lists/*.parquet"))) == 2
    assert_as_from_one_process(pd.read_parquet(folder / "lists"), folder)
