"""Reads KB4Rec's links to Freebase, and the triples around them, as RecBole's makers pack them."""

import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.datasets.files import Files, among, lines, scan
from hsrec_geo.errors import InputError
from hsrec_geo.io import DropReport
from hsrec_geo.io.cells import sample

FREEBASE_FILES = ("link.kg", "hop1.kg", "relation.kg")
EXTRA_FILE = "extra.kg"


def read_freebase(
    files: Files, events: pa.Table, report: DropReport
) -> tuple[pa.Table, pa.Table, pa.Table]:
    """Returns the events of the linked items, the triples that touch those items, and the links.

    The triples are those of ``hop1.kg`` and ``extra.kg``. Only the relations that
    ``relation.kg`` lists count.
    """
    if missing := [name for name in FREEBASE_FILES if name not in files]:
        raise InputError(f"{files['link.kg']} needs {' and '.join(missing)} beside it")
    links = scan(files["link.kg"], ["item", "entity"])
    linked = events.filter(pc.is_in(events["item"], links["item"]))
    if not len(linked):
        raise InputError(
            f"{files['link.kg']} links no item with events. Its items are {sample(links['item'])},"
            f" but those of the events are {sample(events['item'])}"
        )
    report.drop(len(events) - len(linked), "events", "the item has no link", asked=True)
    links = links.filter(pc.is_in(links["item"], linked["item"].unique()))
    starts, ends = among("head", links["entity"]), among("tail", links["entity"])
    is_listed = among("relation", (line for _, line in lines(files["relation.kg"])))

    def wanted(rows: pa.Table) -> pa.Array:
        return pc.and_(is_listed(rows), pc.or_(starts(rows), ends(rows)))

    paths = [files[name] for name in ("hop1.kg", EXTRA_FILE) if name in files]
    triples = [scan(path, ["head", "relation", "tail"], wanted) for path in paths]
    return linked, pa.concat_tables(triples), links
