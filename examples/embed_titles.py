"""Embeds the titles of an item table, as dense features.

pip install sentence-transformers
python examples/embed_titles.py events.csv items.csv titles.parquet
hsrec evaluate events.csv --items items.csv --features titles.parquet
"""

import sys

import pandas as pd
from sentence_transformers import SentenceTransformer

from hsrec_geo import Dataset

events, items, out = sys.argv[1:]
data = Dataset.from_files(events, items=items)
table = pd.DataFrame({"item": data.items.ids(), "title": data.titles}).dropna()
encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
table["vector"] = list(encoder.encode(table.pop("title").tolist()))
table.to_parquet(out, index=False)
