"""Brings what an earlier format stored up to the present one."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from torch import Tensor

from hsrec_geo.data.events import OBSERVED, UNDATED, is_dated
from hsrec_geo.store.contents import Contents

_OFF = ("refit", "clock", "baskets", "people", "words", "repeat", "trend")
FORMAT_1_SETTINGS = dict.fromkeys(_OFF, False) | {"half_life": 0.0, "period": 0.0}
"""What a model of format 1 does in the place of settings that came later."""

_ALL_DENSE = 2**62
_FACTS_TERM = {"candidate_paths": "paths", "decay": "decay", "repeat_decay": "repeat_decay"}


def migrate_model(contents: Contents) -> Contents:
    """The contents of a model folder."""
    if contents.version > 1:
        return contents
    tensors = {name.replace("horizon/", "cutoff/"): x for name, x in contents.tensors.items()}
    tables = dict(contents.tables)
    if contents.meta["data"]["timed"]:
        tables["events"] = _with_origins(tables["events"])
    meta = contents.meta | {"implied": FORMAT_1_SETTINGS}
    return replace(contents, meta=meta, tensors=_with_terms(tensors), tables=tables)


def migrate_checkpoint(state: dict[str, Any], version: int) -> dict[str, Any]:
    """The state in a checkpoint."""
    if version == 1:
        implied = FORMAT_1_SETTINGS | {"sparse_rows": _ALL_DENSE}
        state["implied"] = {key: x for key, x in implied.items() if key not in state["identity"]}
        state["trainer"] = trainer = state.pop("loop")
        for weights in ("model", "average", "best"):
            trainer[weights] = _with_terms(trainer[weights])
    return state


def _with_terms(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Format 1 has the parts of the term `facts` on the model itself."""
    if "candidate_paths.gain" not in tensors:
        return tensors
    parts = {name: name.partition(".") for name in tensors}
    return {
        f"terms.facts.{_FACTS_TERM[first]}.{rest}" if first in _FACTS_TERM else name: tensors[name]
        for name, (first, _, rest) in parts.items()
    }


def _with_origins(events: pa.Table) -> pa.Table:
    """Format 1 shows an event that was observed without a time only by the time that it got."""
    user, step, time = (events[name].to_numpy() for name in ("user", "step", "time"))
    follows = (np.diff(user, prepend=-1) == 0) & (np.diff(time, prepend=0) == 1)
    undated = np.isin(step, step[follows]) | ~is_dated(time)
    origin = (undated * (OBSERVED | UNDATED)).astype(np.int8)
    return events.append_column("origin", pa.array(origin)) if undated.any() else events
