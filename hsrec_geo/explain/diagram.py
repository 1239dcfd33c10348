"""Where to draw the paths to one item.

Paths that end alike are merged, which makes a tree with the item as its root, on the right, and the
earlier choices as its leaves, on the left. Each leaf has a row of its own, so no lines cross.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from hsrec_geo.explain.path import Node, Relation, ScoredPath

WIDTH = 1040
ROW = 60
USER_COLUMN = 110
MAX_BOX = 230
MIN_GAP = 104


@dataclass(frozen=True)
class Box:
    """A node, with ``x`` at its left edge and ``y`` at its middle."""

    node: Node
    x: float
    y: float


@dataclass(frozen=True)
class Link:
    """A hop between two boxes, with the summed contribution of the paths that take it."""

    source: Box
    target: Box
    relation: Relation
    contribution: float


class Diagram:
    """The boxes and links of some paths to the same item, none of them direct.

    Attributes:
        boxes: Every node but the user.
        links: The facts between them.
        choices: The leaves, each with the contribution of the path that starts there.
    """

    def __init__(self, paths: Sequence[ScoredPath]) -> None:
        gaps = max(len(path.relations) for path in paths) - 1
        room = WIDTH - USER_COLUMN
        self.box_width = min(MAX_BOX, (room - gaps * MIN_GAP) / (gaps + 1))
        self._stride = (room - self.box_width) / gaps
        self.boxes: list[Box] = []
        self.links: list[Link] = []
        self.choices: list[tuple[Box, float]] = []
        self._place(paths, depth=0)
        self.width, self.height = WIDTH, ROW * len(self.choices)

    def _place(self, paths: Sequence[ScoredPath], depth: int) -> Box:
        """Places the node that all ``paths`` reach ``depth`` hops from their end, and its tree."""
        node = paths[0].nodes[-1 - depth]
        if _starts_at(paths[0], depth):
            box = Box(node, USER_COLUMN, ROW * (len(self.choices) + 0.5))
            self.choices.append((box, _total(paths)))
        else:
            branches = defaultdict(list)
            for path in paths:
                hop, source = path.relations[-1 - depth], path.nodes[-2 - depth]
                branches[hop, source, _starts_at(path, depth + 1)].append(path)
            placed = [
                (self._place(branch, depth + 1), hop, _total(branch))
                for (hop, _, _), branch in branches.items()
            ]
            x = WIDTH - self.box_width - depth * self._stride
            box = Box(node, x, fmean(source.y for source, _, _ in placed))
            self.links += [Link(source, box, hop, total) for source, hop, total in placed]
        self.boxes.append(box)
        return box


def _starts_at(path: ScoredPath, depth: int) -> bool:
    return len(path.relations) == depth + 1


def _total(paths: Sequence[ScoredPath]) -> float:
    return sum(path.contribution for path in paths)
