"""A path through facts, people or words, in the user's own ids and names."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Node:
    """A user, an item, an entity, some shared words, or a group of other people.

    Args:
        type: Which of those.
        id: Its id, as written in the input. Words are their own id. A group's names nobody.
        label: Its title, where known.
    """

    type: Literal["user", "item", "entity", "words", "people"]
    id: str
    label: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"type": self.type, "id": self.id, "label": self.label}


@dataclass(frozen=True)
class Relation:
    """One hop of a path.

    Args:
        name: The relation's name, as written in the input.
        forward: Whether the hop goes from the fact's head to its tail.
    """

    name: str
    forward: bool = True


WENT_ON = Relation("went on to")
"""The last hop of a path through people who had its item later than the one it starts at."""


@dataclass(frozen=True)
class GraphPath:
    """``user -interact-> earlier item -> ... -> item``, or only ``user -interact-> item``.

    Args:
        nodes: The nodes, from the user to the item.
        relations: The hops between them, starting with ``interact``.
    """

    nodes: tuple[Node, ...]
    relations: tuple[Relation, ...]

    def __post_init__(self) -> None:
        if not self.relations or len(self.nodes) != len(self.relations) + 1:
            raise ValueError(
                "a path needs at least one relation, and one node more than relations; "
                f"got {len(self.nodes)} nodes and {len(self.relations)} relations"
            )

    @property
    def is_direct(self) -> bool:
        """Whether the path joins the user to the item without any fact."""
        return len(self.relations) == 1

    def to_dict(self) -> dict[str, Any]:
        return {
            "nodes": [node.to_dict() for node in self.nodes],
            "relations": [hop.name for hop in self.relations],
            "directions": ["forward" if hop.forward else "backward" for hop in self.relations],
        }


@dataclass(frozen=True)
class ScoredPath(GraphPath):
    """A path to a candidate, with the exact amount that it adds to the candidate's score.

    Args:
        nodes: The nodes, from the user to the item.
        relations: The hops between them.
        contribution: That amount.
        term: The term of the score that it is part of.
        people: How many other people took it, if it goes through people.
    """

    contribution: float
    term: str = "facts"
    people: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_direct:
            raise ValueError("a path to a candidate needs a fact; a repeat is a term of its own")

    def to_dict(self) -> dict[str, Any]:
        count = {} if self.people is None else {"people": self.people}
        return super().to_dict() | {"contribution": self.contribution, "term": self.term} | count


@dataclass(frozen=True)
class AttendedPath(GraphPath):
    """A path to a past event's item, with its share of that event's attention."""

    attention: float

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"attention": self.attention}
