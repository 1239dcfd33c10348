"""The pretrained model would need a download, so a stand-in embeds a title as its length."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from hsrec_geo import Dataset

EXAMPLE = Path(__file__).parents[2] / "examples" / "embed_titles.py"


def test_each_titled_item_gets_its_own_vector(tmp_path, monkeypatch):
    encoder = SimpleNamespace(encode=lambda titles: np.array([[len(t), 1.0] for t in titles]))
    library = SimpleNamespace(SentenceTransformer=lambda name: encoder)
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    monkeypatch.setattr(sys, "argv", ["", "events.csv", "items.csv", "titles.parquet"])
    monkeypatch.chdir(tmp_path)
    Path("events.csv").write_text("user,item\nu,a\nu,b\nu,c\n")
    Path("items.csv").write_text("item,title\nc,Alien\na,Up\n")
    runpy.run_path(str(EXAMPLE))
    data = Dataset.from_files("events.csv", features="titles.parquet")
    assert data.features.tolist() == [[2, 1], [0, 0], [5, 1]]
