"""The table that sets models side by side."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from hsrec_geo.evaluation import against_best

PROTOCOLS = ("sampled", "full")
METRICS = ("hr@5", "hr@10", "ndcg@5", "ndcg@10")


@dataclass(frozen=True)
class Run:
    """One model with one seed.

    Attributes:
        result: What `Recommender.evaluate` returns.
        by_user: Each metric for each test user, by protocol.
    """

    result: dict[str, Any]
    by_user: dict[str, dict[str, Tensor]]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Models' test figures on one split. Print it, or take its `table` or `figures`.

    Attributes:
        runs: Each model's runs, one a seed.
        unfinished: The models that diverged, or that Ctrl-C stopped or came before.
        interrupted: Whether there was a Ctrl-C.
    """

    runs: dict[str, list[Run]]
    unfinished: list[str]
    interrupted: bool

    def __repr__(self) -> str:
        return self.table().to_string(float_format="{:.4f}".format)

    @cached_property
    def figures(self) -> pd.DataFrame:
        """One row for each protocol, metric and model.

        Beside the `mean` over users and seeds are its standard deviation over seeds (`sd`),
        whether it is the `best` of its column, and the `p` of its difference from that.
        """
        columns = [self._column(*column) for column in product(PROTOCOLS, METRICS)]
        return pd.concat(columns, ignore_index=True)

    def table(self, value: str = "mean") -> pd.DataFrame:
        """One column of `figures` as papers print it: a row a model, a column a metric."""
        wide = self.figures.pivot(index="model", columns=["protocol", "metric"], values=value)
        return wide.loc[list(self.runs)]

    def to_dict(self) -> dict[str, Any]:
        """All of it, as values for JSON."""
        first = [run.result for run in next(iter(self.runs.values()))]
        figures = self.figures.astype(object).where(self.figures.notna(), None)
        return {
            "split": first[0]["split"],
            "users": first[0]["test"]["users"],
            "seeds": [result["settings"]["seed"] for result in first],
            "figures": figures.to_dict("records"),
            "runs": [run.result for runs in self.runs.values() for run in runs],
            "unfinished": self.unfinished,
            "interrupted": self.interrupted,
        }

    def _column(self, protocol: str, metric: str) -> pd.DataFrame:
        values = np.array(
            [[run.by_user[protocol][metric].cpu() for run in runs] for runs in self.runs.values()]
        )
        # Seeds share their users, so they are averaged and never counted as further samples.
        by_user, by_seed = values.mean(1), pd.DataFrame(values.mean(2))
        mean = by_user.mean(1)
        return pd.DataFrame(
            {
                "protocol": protocol,
                "metric": metric,
                "model": list(self.runs),
                "mean": mean,
                "sd": by_seed.std(axis=1),
                "best": np.isclose(mean, mean.max(), rtol=1e-12, atol=0),
                "p": against_best(by_user),
            }
        )
