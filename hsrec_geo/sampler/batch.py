"""What the sampler returns."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class PathBatch:
    """The paths of a ``[B, L]`` batch of events, sorted by event, or those of pairs, by pair.

    Attributes:
        nodes: ``[P, H + 1]``, padded with -1. Column 0 is the user's number, column 1 an item that
            they chose, and the last real column the event's item. All but the user are numbered
            as in `FactGraph`, and other users follow its nodes.
        relations: ``[P, H + 1]``, the relation that leaves each node, padded with `NO_RELATION`.
            Another user's event has the id after the facts', and read backward the next.
        lengths: ``[P]``, the number of nodes.
        ptr: ``[B * L + 1]``; event ``b * L + l`` owns the paths from its entry to the next.
            Under `fixed_shapes`, as many spare events follow, whose paths only fill the room.
    """

    nodes: Tensor
    relations: Tensor
    lengths: Tensor
    ptr: Tensor
