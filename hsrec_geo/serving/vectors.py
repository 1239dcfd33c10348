"""Item and user vectors, for a vector index."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import torch

from hsrec_geo.counts.query import ArrayQuery
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io.cells import sample
from hsrec_geo.loader import Query
from hsrec_geo.serving.output import parquet_begins, write_parquet
from hsrec_geo.serving.recommend import BLOCK_USERS
from hsrec_geo.serving.requests import everyone
from hsrec_geo.serving.trained import Trained
from hsrec_geo.store.files import replacing
from hsrec_geo.store.folder import ITEM_VECTORS, USER_VECTORS


def item_vectors(trained: Trained) -> pd.DataFrame:
    """One row an item, indexed by its id. The last column is the item's bias."""
    vectors = trained.vector_model.item_vectors().cpu().numpy()
    return pd.DataFrame(vectors, pd.Index(trained.corpus.items.ids(), name="item"), copy=True)


@torch.no_grad()
def user_vectors(trained: Trained, asked: ArrayQuery) -> pd.DataFrame:
    """One row a user, indexed by their id. The last column is 1, to meet the bias."""
    model, query = trained.vector_model, Query.of(asked).to(trained.model.device)
    if (cold := query.cold).any():
        raise InputError(f"no usable history, so no vector, for {sample(query[cold].ids)}")
    vectors = model.item_vectors().new_empty(len(query), model.item_vectors().size(1))
    for rows in trained.ranker.chunks(query):
        state = model.encode(query[rows].batch(model.config.max_length))
        vectors[rows] = model.user_vectors(state).squeeze(1)
    return pd.DataFrame(vectors.cpu().numpy(), pd.Index(query.ids, name="user"))


def export(trained: Trained, folder: str | os.PathLike[str]) -> list[Path]:
    """Writes `item_vectors.parquet` and `user_vectors.parquet`, and returns their paths."""
    corpus, items = trained.corpus, item_vectors(trained)
    catalogue = _as_table(items).append_column("available", pa.array(corpus.available))
    for name, column in trained.titles(np.arange(len(items))).items():
        catalogue = catalogue.append_column(name, pa.array(column, pa.string()))

    place = user_path(folder)
    results = {
        # A user's own file of features has only the first two of these columns.
        place / ITEM_VECTORS: parquet_begins(["item", "vector", "available"]),
        place / USER_VECTORS: parquet_begins(["user", "vector"]),
    }
    with replacing(results) as (item_file, user_file):
        write_parquet([catalogue], item_file)
        write_parquet(map(_as_table, _user_blocks(trained)), user_file)
    return list(results)


def _user_blocks(trained: Trained) -> Iterator[pd.DataFrame]:
    query = everyone(trained)
    for first in range(0, max(1, len(query)), BLOCK_USERS):
        yield user_vectors(trained, query[first : first + BLOCK_USERS])


def _as_table(vectors: pd.DataFrame) -> pa.Table:
    rows = pa.FixedSizeListArray.from_arrays(vectors.to_numpy().ravel(), vectors.shape[1])
    return pa.table(
        {vectors.index.name: pa.array(list(vectors.index), pa.string()), "vector": rows}
    )
