"""How a user's tables are read."""

from dataclasses import dataclass, field
from functools import cached_property

from hsrec_geo.io.names import EVENTS

_ROLES = ("user", "item", "time", "rating", "order", "type", *EVENTS)


@dataclass(frozen=True)
class Schema:
    """The columns and formats of a user's tables: first as asked for, then as chosen.

    Most are the options of ``Dataset.from_files``, which describes them. Whatever is left at
    ``None`` is recognised from the table.

    Attributes:
        session_column: Stands in for the user in rows that have none.
        title_column: Names the items, where no item table does.
        date_format: A ``strptime`` format, ``ISO8601``, or the unit of a number (``s``, ``ms``,
            ``us``, ``ns``, ``days``, ``excel``).
        item_columns: How each column of the item table is used.
        separators: What parts the values of a cell, by column of the item table. Several
            marks stand on a line each.
        bins: The inner edges of the bins, by numeric column of the item table.
        settled: Whether the choices were made on an earlier table. They are then preferences,
            so that a later table may name its columns and write its times in another usual way.
    """

    user_column: str | None = None
    item_column: str | None = None
    time_column: str | None = None
    rating_column: str | None = None
    order_column: str | None = None
    type_column: str | None = None
    quantity_column: str | None = None
    session_column: str | None = None
    target: list[str] = field(default_factory=list)
    min_rating: float | None = None
    date_format: str | None = None
    encoding: str | None = None
    available_column: str | None = None
    item_columns: dict[str, str] = field(default_factory=dict)
    separators: dict[str, str] = field(default_factory=dict)
    bins: dict[str, list[float]] = field(default_factory=dict)
    settled: bool = False
    sequence_column: str | None = None
    status_column: str | None = None
    title_column: str | None = None
    guest_ids: list[str] | None = None

    @cached_property
    def columns(self) -> dict[str, str]:
        """The columns of the events table that are set, by role. An empty name means "none"."""
        names = {role: getattr(self, f"{role}_column") for role in _ROLES}
        return {role: name for role, name in names.items() if name is not None}

    @property
    def relations(self) -> set[str]:
        """The columns of the item table that make facts."""
        return {name for name, use in self.item_columns.items() if use in ("facts", "bins", "flag")}
