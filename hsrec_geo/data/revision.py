"""Takes back the facts that an item's earlier row stated, and none that came as triples."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.data.base import CorpusBase
from hsrec_geo.data.facts import Facts
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.io.cells import TEXT, flags
from hsrec_geo.io.items import ItemTable
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.triples import NO_TRIPLES, union


def pin(corpus: CorpusBase, held: Facts, stated: Facts, before: Schema) -> pa.Table:
    """Returns :attr:`Corpus.pinned`, with the triples that now look like facts of the item table.

    Args:
        corpus: Has the ids of all the facts, and the schema as it is now.
        held: The facts so far.
        stated: Those that have just come as triples.
        before: The schema so far. A relation that was no column of it came as triples too.
    """
    columns = corpus.schema.relations
    facts = held[_like_cells(held, corpus, columns - before.relations)]
    facts += stated[_like_cells(stated, corpus, columns)]
    if not len(facts):
        return corpus.pinned
    head, tail = corpus.node_ids(facts.head), corpus.node_ids(facts.tail)
    relation = pa.array(corpus.relations.values(), TEXT).take(facts.relation)
    return union(corpus.pinned, pa.table([head, relation, tail], NO_TRIPLES.column_names))


def outdated(corpus: CorpusBase, held: Facts, table: ItemTable) -> np.ndarray:
    """Marks the held facts for which the table has new cells."""
    relations, items = Vocabulary(corpus.relations.values()), corpus.items

    def cells(head: np.ndarray, relation: np.ndarray) -> np.ndarray:
        return head * len(relations) + relation

    def keys(facts: Facts) -> np.ndarray:
        return facts.head << 32 | facts.tail

    own, new = cells(held.head, held.relation), table.triples
    restated = np.isin(held.head, items.indices(table.item.filter(~table.partial)))
    restated |= np.isin(own, cells(items.indices(new["head"]), relations.indices(new["relation"])))
    head, relation, tail = corpus.pinned.columns
    pinned = Facts(
        items.indices(head), relations.indices(relation), corpus.node_numbers("entity", tail)
    )
    restated &= _like_cells(held, corpus, table.relations)
    return restated & ~np.isin(keys(held), keys(pinned))


def _like_cells(facts: Facts, corpus: CorpusBase, columns: Collection[str]) -> np.ndarray:
    """Marks the facts that these columns could have stated, whose tails read ``column:value``."""
    like, numbering = np.zeros(len(facts), bool), corpus.numbering
    to_entity = numbering.is_entity(facts.tail)
    for number, name in enumerate(corpus.relations.values()):
        if name in columns and len(own := np.flatnonzero((facts.relation == number) & to_entity)):
            tails = corpus.entities.array.take(numbering.index(facts.tail[own]))
            like[own] = flags(pc.starts_with(tails, f"{name}:"))
    return like
