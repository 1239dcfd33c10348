"""Whether `hsrec` is worth using, by a paired test against the best cheap baseline."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np

from hsrec_geo.evaluation.significance import holm, paired_test
from hsrec_geo.explain.wording import counted
from hsrec_geo.study.lineup import SUBJECT, is_baseline

LEVEL = 0.05


@dataclass(frozen=True)
class Verdict:
    """How `hsrec` compares with the best cheap baseline. Print it for the sentence.

    Attributes:
        outcome: ``better``, ``indistinguishable`` or ``worse``.
        ndcg: The NDCG@10 of `hsrec` over the whole catalogue.
        baseline: The name of the baseline with the highest.
        baseline_ndcg: That figure.
        baselines: How many were compared.
        users: How many users the test pairs.
        p: Its p-value.
    """

    outcome: Literal["better", "indistinguishable", "worse"]
    ndcg: float
    baseline: str
    baseline_ndcg: float
    baselines: int
    users: int
    p: float

    @classmethod
    def of(cls, ndcg: Mapping[str, np.ndarray]) -> Self | None:
        """From each model's figure for each user. None without `hsrec`, or with only `popular`."""
        names = list(filter(is_baseline, ndcg))
        if SUBJECT not in ndcg or names in ([], ["popular"]):
            return None
        own, theirs = ndcg[SUBJECT], np.array([ndcg[name] for name in names])
        best, tests = theirs.mean(1).argmax(), np.array([paired_test(own - x) for x in theirs])
        ahead = own.mean() > theirs[best].mean()
        # To be better it must beat them all. To be worse, one will do: that takes a correction.
        p = float(tests.max() if ahead else holm(tests)[best])
        outcome: Any = "indistinguishable" if p >= LEVEL else "better" if ahead else "worse"
        figures = float(own.mean()), names[best], float(theirs[best].mean())
        return cls(outcome, *figures, len(names), len(own), p)

    def __str__(self) -> str:
        opening = {
            "better": "is worth using here: it is better than",
            "indistinguishable": "has not shown its worth here: it cannot be told apart from",
            "worse": "is not worth using here: it is worse than",
        }[self.outcome]
        which = f"best of {self.baselines} cheap baselines" if self.baselines > 1 else "baseline"
        change = f"{self.ndcg / self.baseline_ndcg - 1:+z.1%}; " if self.baseline_ndcg else ""
        return (
            f"{SUBJECT} {opening} {self.baseline}, the {which}, with an NDCG@10 of {self.ndcg:.4f}"
            f" against {self.baseline_ndcg:.4f} ({change}paired t-test across"
            f" {counted(self.users, 'user')}, p = {self.p:.2g})."
        )

    def to_dict(self) -> dict[str, Any]:
        """The fields, and the sentence as ``text``."""
        return asdict(self) | {"text": str(self)}
