"""The front door for data."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import hsrec_geo.pyg  # noqa: F401

from torch_geometric.data import HeteroData

from hsrec_geo import datasets, transforms
from hsrec_geo.data import Corpus, Features, Parts, adopt_graph, summarise
from hsrec_geo.io import Schema, Source
from hsrec_geo.io.cells import to_ids
from hsrec_geo.transforms.choice import default_split


class Dataset(Corpus):
    """Events, and facts about their items, in one graph. See :class:`~hsrec_geo.data.Corpus`.

    Example:
        >>> from hsrec_geo.datasets import synthetic
        >>> data = Dataset.from_frames(*synthetic(users=50, items=120))
        >>> data.summary()["items_with_facts"]
        120
    """

    @classmethod
    def from_files(
        cls,
        events: Source | Parts,
        kg: Source | None = None,
        items: Source | None = None,
        links: Source | None = None,
        *,
        features: Features | None = None,
        require_facts: bool = False,
        min_count: int | None = None,
        user_column: str | None = None,
        item_column: str | None = None,
        time_column: str | None = None,
        rating_column: str | None = None,
        order_column: str | None = None,
        type_column: str | None = None,
        quantity_column: str | None = None,
        sequence_column: str | None = None,
        status_column: str | None = None,
        guest_ids: str | Sequence[str] | None = None,
        target: str | Sequence[str] | None = None,
        min_rating: float | None = None,
        date_format: str | None = None,
        encoding: str | None = None,
        available_column: str | None = None,
    ) -> Self:
        """Reads tables: files, folders, patterns or lists of their parts, or data frames.

        The formats are CSV, TSV, JSON, Parquet, Feather and Excel, compressed or not, and N-Triples
        for ``kg``. A frame is one of pandas, Polars or DuckDB, or any other Arrow stream.

        Columns with usual names are found by themselves. An empty name turns a column off.

        Args:
            events: Who did what, and when.
            kg: Facts as triples: head, relation, tail. Or the folder of an OGB knowledge graph.
            items: An item table, whose columns become titles and facts.
            links: Items, and the entities of ``kg`` that they are.
            features: Dense features of the items. See :meth:`with_features`.
            require_facts: Drop the items that have no facts.
            min_count: Then keep the part in which all users and items have this many events.
            user_column: Who acted.
            item_column: On which item.
            time_column: When. Without one, the order of the rows counts.
            rating_column: A number or a sentiment label, which ``min_rating`` applies to.
            order_column: Joins a user's rows into one basket, which the graph calls a ``step``.
            type_column: View, purchase, return and so on.
            quantity_column: A row with a negative one is never a positive.
            sequence_column: Orders the events of a session or a day, where times do not.
            status_column: Says which orders were cancelled or refunded. Those are dropped.
            guest_ids: The user ids that stand for guests, such as ``"0"``. ``""`` says none does.
            target: The event types that are predicted and that count as seen.
            min_rating: Drop the events that are rated lower.
            date_format: A ``strptime`` format, or the unit of a numeric time.
            encoding: That of all the text files, if it is not UTF-8: ``cp1252``, ``utf-16``, ...
            available_column: The column of ``items`` that says what may be recommended.

        Raises:
            InputError: If a table cannot be used.
        """
        schema = Schema(
            user_column=user_column,
            item_column=item_column,
            time_column=time_column,
            rating_column=rating_column,
            order_column=order_column,
            type_column=type_column,
            quantity_column=quantity_column,
            sequence_column=sequence_column,
            status_column=status_column,
            guest_ids=None if guest_ids is None else to_ids(guest_ids).to_pylist(),
            target=[target] if isinstance(target, str) else list(map(str, target or ())),
            min_rating=min_rating,
            date_format=date_format,
            encoding=encoding,
            available_column=available_column,
        )
        data = cls(schema=schema).extend(events, kg, items, links, features)
        data = transforms.require_facts(data) if require_facts else data
        return transforms.k_core(data, min_count) if min_count else data

    from_frames = from_files

    @classmethod
    def from_splits(
        cls,
        train: Source,
        valid: Source | None = None,
        test: Source | None = None,
        kg: Source | None = None,
        items: Source | None = None,
        links: Source | None = None,
        **reading: Any,
    ) -> Self:
        """Reads events that are split already, so that :meth:`split` returns that split.

        Args:
            train: The events to learn from.
            valid: Those that decide when to stop. By default, the end of each user's training.
            test: Those to report on.
            kg: Facts as triples: head, relation, tail.
            items: An item table, whose columns become titles and facts.
            links: Items, and the entities of ``kg`` that they are.
            **reading: The options of :meth:`from_files`. They apply to all parts together.

        Raises:
            InputError: If a table cannot be used, or a user's parts overlap in time.
        """
        return cls.from_files(Parts(train, valid, test), kg, items, links, **reading)

    @classmethod
    def load(
        cls,
        source: str | os.PathLike[str],
        *,
        root: str | os.PathLike[str] | None = None,
        **reading: Any,
    ) -> Self:
        """Opens a published data set.

        Args:
            source: A name, such as ``ml-100k`` or ``amazon-2018/Gift_Cards``, which brings the
                filters of its paper. Or a folder of MovieLens, Amazon, RecBole or KGAT files.
            root: A folder of a named set's original files. Without it, they are downloaded once.
            **reading: The filters ``require_facts``, ``min_count``, ``min_rating`` and
                ``min_triples`` (for entities). ``kg``, ``items`` and ``links`` replace the set's
                own, and ``imdb``, a folder of IMDb's dumps, gives MovieLens a graph from those.
                ``features`` and ``encoding`` are as for :meth:`from_files`.

        Raises:
            InputError: If the files cannot be found, fetched or used.
        """
        tables, options = datasets.load(source, root, **reading)
        min_triples = options.pop("min_triples", None)
        data = cls.from_files(tables.events, tables.kg, tables.items, tables.links, **options)
        data = replace(data, report=tables.report + data.report)
        return transforms.entity_core(data, min_triples) if min_triples else data

    @classmethod
    def from_graph(cls, graph: HeteroData) -> Self:
        """Takes a graph of ``user``, ``item`` and ``entity`` nodes, whose numbers become the ids.

        See :func:`~hsrec_geo.data.adopt_graph` for its shape.
        """
        return adopt_graph(cls(), graph)

    def split(self, name: str | None = None) -> transforms.Split:
        """Holds events out as they were ``given``, or by one of ``transforms.SPLITS``.

        The default is ``given`` for data that came split, ``global-time`` for data with times, and
        ``last-step`` for any other.
        """
        return transforms.split(self, name) if name else default_split(self)

    def summary(self) -> dict[str, Any]:
        """Returns counts, history lengths, repeats, coverage, hubs and what was dropped."""
        return summarise(self)
