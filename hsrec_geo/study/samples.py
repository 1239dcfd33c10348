"""A few test users' lists, beside what they really chose."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hsrec_geo.data import Corpus
from hsrec_geo.evaluation import Result
from hsrec_geo.explain.path import Node

USERS, RECENT, LENGTH = 4, 5, 10


@dataclass(frozen=True)
class Sample:
    """One test user under one model.

    Attributes:
        user: The user.
        recent: Their latest items before the test, the newest first.
        chosen: The items that they chose next.
        repeats: Those of them that they had chosen before.
        listed: The model's first ten.
    """

    user: Node
    recent: list[Node]
    chosen: list[Node]
    repeats: list[Node]
    listed: list[Node]


def samples_of(data: Corpus, result: Result) -> list[Sample]:
    """Always the same users of a split, drawn without a look at any list."""

    def nodes(items: Tensor) -> list[Node]:
        distinct = dict.fromkeys(items[items >= 0].tolist())
        return [Node("item", str(data.items.ids(item)), data.titles[item]) for item in distinct]

    cases, history, repeats = result.cases, result.cases.histories, result.cases.repeats
    rows = torch.randperm(len(cases), generator=torch.Generator().manual_seed(0))[:USERS]
    return [
        Sample(
            Node("user", str(data.users.ids(int(history.user[row])))),
            nodes(history.events.item[history.start[row] : history.end[row]].flip(0))[:RECENT],
            nodes(cases.item[cases.row == row]),
            nodes(cases.item[(cases.row == row) & repeats]),
            nodes(result.ranks.lists[row, :LENGTH]),
        )
        for row in rows.tolist()
    ]
