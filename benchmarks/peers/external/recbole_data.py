"""Our tables as RecBole's atomic files."""

from pathlib import Path
from typing import Any

import pandas as pd

NAME = "events"


def write_atomic(
    root: Path,
    events: pd.DataFrame,
    facts: pd.DataFrame | None = None,
    item_vectors: pd.DataFrame | None = None,
    relation_vectors: pd.DataFrame | None = None,
) -> dict[str, Any]:
    """Writes the data set `NAME`, and returns the settings that make RecBole train on all of it."""
    # RecBole holds times in float32 and sorts by them, so it is given each event's place instead.
    files = {
        "inter": {
            "user_id:token": events["user_id"],
            "item_id:token": events["item_id"],
            "timestamp:float": events.groupby("user_id").cumcount(),
        }
    }
    settings: dict[str, Any] = {"eval_args": {"split": {"RS": [1, 0, 0]}, "order": "TO"}}
    if facts is not None:
        items = events["item_id"].unique()
        files["kg"] = {f"{column}_id:token": facts[column] for column in facts}
        files["link"] = {"item_id:token": items, "entity_id:token": items}
    if item_vectors is not None:
        files |= {"ent": _vectors("ent", item_vectors), "rel": _vectors("rel", relation_vectors)}
        settings |= {
            "additional_feat_suffix": ["ent", "rel"],
            "alias_of_entity_id": ["ent_id"],
            "alias_of_relation_id": ["rel_id"],
            "preload_weight": {"ent_id": "ent_emb", "rel_id": "rel_emb"},
        }

    (root / NAME).mkdir()
    for suffix, columns in files.items():
        pd.DataFrame(columns).to_csv(root / NAME / f"{NAME}.{suffix}", sep="\t", index=False)
    fields = {suffix: [name.split(":")[0] for name in columns] for suffix, columns in files.items()}
    return settings | {"data_path": str(root), "load_col": fields}


def _vectors(prefix: str, table: pd.DataFrame) -> dict[str, Any]:
    text = [" ".join(map(str, row)) for row in table.to_numpy()]
    return {f"{prefix}_id:token": table.index, f"{prefix}_emb:float_seq": text}
