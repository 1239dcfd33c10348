"""Item and user vectors: for similar items, and for a vector index."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
import torch.nn.functional as F

from hsrec_geo.errors import InputError, check_count
from hsrec_geo.filenames import user_path
from hsrec_geo.io.cells import sample
from hsrec_geo.loader import Query
from hsrec_geo.models import VectorModel
from hsrec_geo.ranking import EXCLUDED, top_k
from hsrec_geo.ranking.ranker import CHUNK_SCORES
from hsrec_geo.serving.lists import Ids, item_numbers
from hsrec_geo.serving.output import parquet_begins, write_parquet
from hsrec_geo.serving.recommend import BLOCK_USERS, titles
from hsrec_geo.serving.requests import ask
from hsrec_geo.serving.trained import Trained
from hsrec_geo.store.files import replacing


def item_vectors(trained: Trained) -> pd.DataFrame:
    """One row an item, indexed by its id. The last column is the item's bias."""
    vectors = _model(trained).item_vectors().cpu().numpy()
    return pd.DataFrame(vectors, pd.Index(trained.corpus.items.ids(), name="item"), copy=True)


@torch.no_grad()
def user_vectors(trained: Trained, query: Query) -> pd.DataFrame:
    """One row a user, indexed by their id. The last column is 1, to meet the bias."""
    model = _model(trained)
    if (cold := query.cold).any():
        raise InputError(f"no usable history, so no vector, for {sample(query[cold].ids)}")
    vectors = model.item_vectors().new_empty(len(query), model.item_vectors().size(1))
    for rows in trained.ranker.chunks(query):
        state = model.encode(query[rows].batch(model.config.max_length))
        vectors[rows] = model.user_vectors(state).squeeze(1)
    return pd.DataFrame(vectors.cpu().numpy(), pd.Index(query.ids, name="user"))


def similar(trained: Trained, items: Ids, k: int) -> pd.DataFrame:
    """For each item, the `k` available ones whose vectors point most nearly the same way."""
    check_count("k", k)
    corpus, vectors = trained.corpus, F.normalize(_model(trained).item_vectors()[:, :-1].cpu())
    # Of an item with neither events nor shared facts the model knows nothing: its vector is zero.
    blank = ~vectors.any(1)
    barred = blank | torch.from_numpy(~corpus.available)
    tables = []
    size = max(1, CHUNK_SCORES // len(vectors))
    for given in torch.from_numpy(item_numbers(corpus, items)).split(size):
        scores = (vectors[given] @ vectors.T).masked_fill(barred | blank[given, None], EXCLUDED)
        scores[torch.arange(len(given)), given] = EXCLUDED
        row, rank, other, score = (part.numpy() for part in top_k(scores, k))
        ids = corpus.items.ids(given.numpy()[row]), corpus.items.ids(other)
        columns = {"item": ids[0], "rank": rank, "similar": ids[1], "score": score.astype(float)}
        tables.append(pd.DataFrame(columns | titles(corpus, other)))
    return pd.concat(tables, ignore_index=True)


def export(trained: Trained, folder: str | os.PathLike[str]) -> list[Path]:
    """Writes `item_vectors.parquet` and `user_vectors.parquet`, and returns their paths."""
    corpus, items = trained.corpus, item_vectors(trained)
    catalogue = _as_table(items).append_column("available", pa.array(corpus.available))
    for name, column in titles(corpus, np.arange(len(items))).items():
        catalogue = catalogue.append_column(name, pa.array(column, pa.string()))

    place = user_path(folder)
    results = {
        # A user's own file of features has only the first two of these columns.
        place / "item_vectors.parquet": parquet_begins(["item", "vector", "available"]),
        place / "user_vectors.parquet": parquet_begins(["user", "vector"]),
    }
    with replacing(results) as (item_file, user_file):
        write_parquet([catalogue], item_file)
        write_parquet(map(_as_table, _user_blocks(trained)), user_file)
    return list(results)


def _user_blocks(trained: Trained) -> Iterator[pd.DataFrame]:
    everyone = ask(trained, None if trained.histories.has_events else [])
    for first in range(0, max(1, len(everyone)), BLOCK_USERS):
        yield user_vectors(trained, everyone[first : first + BLOCK_USERS])


def _as_table(vectors: pd.DataFrame) -> pa.Table:
    rows = pa.FixedSizeListArray.from_arrays(vectors.to_numpy().ravel(), vectors.shape[1])
    return pa.table(
        {vectors.index.name: pa.array(list(vectors.index), pa.string()), "vector": rows}
    )


def _model(trained: Trained) -> VectorModel:
    if not isinstance(trained.model, VectorModel):
        raise InputError(f"the model {trained.name} has no vectors: train hsrec or sasrec")
    return trained.model
