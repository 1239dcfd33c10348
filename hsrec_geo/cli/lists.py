"""`hsrec recommend` and `hsrec similar`, which need no torch for an export."""

import json
import logging
from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Any

import pandas as pd

from hsrec_geo import serving
from hsrec_geo.cli import inputs, layout, options
from hsrec_geo.cli.imports import imported
from hsrec_geo.exported import Exported
from hsrec_geo.store.folder import is_export

logger = logging.getLogger(__name__)


def recommend(arguments: Namespace) -> None:
    """Lists, or writes, each user's best items."""
    model = _loaded(arguments)
    users, history = arguments.user, arguments.history
    if arguments.shard:
        users = arguments.shard.select(serving.ask(model.trained).ids)
    request = {"at": arguments.at, "cart": arguments.cart}
    if arguments.candidates is None:
        request |= options.rules(arguments)
        tables = model.stream(users, arguments.k or 10, histories=history, **request)
    else:
        tables = serving.rank(model.trained, arguments.candidates, users, history, **request)

    if arguments.json:
        tables = _as_document(tables)
    if arguments.out is not None:
        serving.write_recommendations(tables, arguments.out, spare=inputs.files(arguments))
        logger.info("Wrote %s", arguments.out)
    elif arguments.json:
        deque(tables, maxlen=0)
    else:
        _print(tables)


def similar(arguments: Namespace) -> None:
    """Lists the items that are most like some items."""
    table = _loaded(arguments).similar(arguments.item, arguments.k, **options.rules(arguments))
    if arguments.json:
        deque(_as_document([table]), maxlen=0)
    else:
        _print([table])


def _loaded(arguments: Namespace) -> Any:
    """An export is run without torch, unless a flag asks for what only that can do."""
    plain = arguments.device in ("auto", "cpu") and arguments.model is None
    runs = find_spec("onnxruntime") and is_export(arguments.folder)
    if plain and (runs or not find_spec("torch")):
        return Exported.load(arguments.folder)
    load = imported("hsrec_geo.recommender").Recommender.load
    return load(arguments.folder, device=arguments.device, model=arguments.model)


def _as_document(tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Prints the rows of the tables as one JSON list, while it passes them on."""
    opening = "["
    for table in tables:
        for row in table.astype(object).where(table.notna(), None).to_dict("records"):
            print(opening, json.dumps(row), sep="\n ", end="")
            opening = ","
        yield table
    print("[]" if opening == "[" else "\n]")


def _print(tables: Iterable[pd.DataFrame]) -> None:
    """Prints recommendations in aligned columns."""
    for number, table in enumerate(tables):
        cells = table.assign(score=table["score"].map("{:.3f}".format)).fillna("")
        if "fallback" in cells:
            cells["fallback"] = cells["fallback"].map({True: "popular", False: ""})
        header = [list(cells)] if number == 0 else []
        layout.long_table([*header, *cells.itertuples(index=False)], right=(1, 3))
