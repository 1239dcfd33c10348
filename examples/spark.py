"""Everyone's lists, from Spark's executors.

    python examples/spark.py MODEL USERS OUT

USERS is Parquet with a column `user`. Each executor needs this package, and MODEL at that path.
"""

import sys
from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from hsrec_geo import Recommender

COLUMNS = {"user": pa.string(), "rank": pa.int64(), "item": pa.string(), "score": pa.float64()}
SPARK_COLUMNS = "user string, rank long, item string, score double"


def lists(folder: str, k: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Serves one partition. The model is loaded once for it, so keep them few and large."""
    model = Recommender.load(folder)
    for batch in batches:
        for table in model.stream(batch["user"], k):
            yield from pa.table(table[list(COLUMNS)]).cast(pa.schema(COLUMNS)).to_batches()


def main(folder: str, users: str, out: str) -> None:
    """Writes ten items for each user, as Parquet."""
    from pyspark.sql import SparkSession

    with SparkSession.builder.appName("hsrec").getOrCreate() as spark:
        ids = spark.read.parquet(users).select("user").dropna().distinct()
        ids = ids.repartition(spark.sparkContext.defaultParallelism)
        ids.mapInArrow(partial(lists, folder, 10), SPARK_COLUMNS).write.parquet(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
