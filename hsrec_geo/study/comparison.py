"""The table that sets models side by side."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from hsrec_geo.evaluation import against_best
from hsrec_geo.study.page import render_page
from hsrec_geo.study.samples import Sample
from hsrec_geo.study.verdict import LEVEL, Verdict

PAPER_METRICS = ("hr@5", "hr@10", "ndcg@5", "ndcg@10")
METRICS = (*PAPER_METRICS, "recall@10", "precision@10")
_GROUPS = {
    "sampled": ("sampled", "all"),
    "full": ("full", "all"),
    "repeats": ("full", "repeats"),
    "new": ("full", "new"),
}
"""The protocol and the targets of each key of `Run.by_user`."""


@dataclass(frozen=True)
class Run:
    """One model with one seed.

    Attributes:
        result: What `Recommender.evaluate` returns.
        by_user: Each metric for each test user, by protocol, and for ``repeats`` and ``new``.
        samples: A few users' lists.
        warning: What qualifies its test figures, if anything.
    """

    result: dict[str, Any]
    by_user: dict[str, dict[str, Tensor]]
    samples: list[Sample] = field(default_factory=list)
    warning: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Models' test figures on one split. Print it, or take its `verdict`, `table` or `breakdown`.

    Attributes:
        runs: Each model's runs, one a seed.
        unfinished: The models that diverged, or that Ctrl-C stopped or came before.
        interrupted: Whether there was a Ctrl-C.
    """

    runs: dict[str, list[Run]]
    unfinished: list[str]
    interrupted: bool

    def __repr__(self) -> str:
        own = self.breakdown.query("protocol == 'full' and metric.str.endswith('@10')")
        means = own.pivot_table("mean", ["targets", "model"], "metric", sort=False)
        table = means.loc[own["targets"].unique()].to_string(
            float_format="{:.4f}".format, na_rep=""
        )
        return f"{table}\n\n{self.verdict}" if self.verdict else table

    @cached_property
    def verdict(self) -> Verdict | None:
        """Whether `hsrec` beats the best cheap baseline, if it and any of those were compared."""
        return Verdict.of(
            dict(zip(self.runs, self._values("full", "ndcg@10").mean(1), strict=True))
        )

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """`figures` with recall, precision and coverage, and each 95% interval (`low`, `high`).

        Its `targets` are ``all`` and, if any is a repeat, ``repeats`` and ``new``.
        """
        groups = next(iter(self.runs.values()))[0].by_user
        columns = [self._column(group, metric) for group in groups for metric in METRICS]
        return pd.concat([*columns, self._coverage()], ignore_index=True)

    @cached_property
    def figures(self) -> pd.DataFrame:
        """One row for each protocol, model, and HR or NDCG at 5 or 10.

        Beside the `mean` over users and seeds are its standard deviation over seeds (`sd`),
        whether it is the `best` of its column, and the `p` of its difference from that.
        """
        every = self.breakdown
        own = every[(every["targets"] == "all") & every["metric"].isin(PAPER_METRICS)]
        return own.drop(columns=["targets", "low", "high"]).reset_index(drop=True)

    def table(self, value: str = "mean") -> pd.DataFrame:
        """One column of `figures` as papers print it: a row a model, a column a metric."""
        wide = self.figures.pivot(index="model", columns=["protocol", "metric"], values=value)
        return wide.loc[list(self.runs)]

    def to_dict(self) -> dict[str, Any]:
        """All of it, as values for JSON."""
        first = [run.result for run in next(iter(self.runs.values()))]
        return {
            "split": first[0]["split"],
            "users": first[0]["test"]["users"],
            "seeds": [result["settings"]["seed"] for result in first],
            "verdict": self.verdict and self.verdict.to_dict(),
            "figures": _records(self.figures),
            "breakdown": _records(self.breakdown),
            "runs": [run.result for runs in self.runs.values() for run in runs],
            "unfinished": self.unfinished,
            "interrupted": self.interrupted,
        }

    def to_html(self) -> str:
        """One page that needs no other file, no script and no network. Save it as UTF-8."""
        return render_page(self)

    def _values(self, group: str, metric: str) -> np.ndarray:
        """``[M, S, U]``, by model, seed and user."""
        return np.array(
            [[run.by_user[group][metric].cpu() for run in runs] for runs in self.runs.values()]
        )

    def _column(self, group: str, metric: str) -> pd.DataFrame:
        from scipy import stats

        values = self._values(group, metric)
        # Seeds share their users, so they are averaged and never counted as further samples.
        by_user, rows = values.mean(1), self._rows(group, metric, values.mean(2))
        reach = pd.DataFrame(by_user).sem(axis=1) * stats.t.isf(LEVEL / 2, by_user.shape[1] - 1)
        reach = reach.where(reach > 1e-12)  # Users who all agree give no measure of the error.
        low, high = (rows["mean"] - reach).clip(0, 1), (rows["mean"] + reach).clip(0, 1)
        return rows.assign(p=against_best(by_user), low=low, high=high)

    def _coverage(self) -> pd.DataFrame:
        tests = ([run.result["test"]["full"] for run in runs] for runs in self.runs.values())
        by_seed = np.array([[test["coverage@10"] for test in own] for own in tests])
        return self._rows("full", "coverage@10", by_seed)

    def _rows(self, group: str, metric: str, by_seed: np.ndarray) -> pd.DataFrame:
        (protocol, targets), mean = _GROUPS[group], by_seed.mean(1)
        return pd.DataFrame(
            {
                "protocol": protocol,
                "targets": targets,
                "metric": metric,
                "model": list(self.runs),
                "mean": mean,
                "sd": pd.DataFrame(by_seed).std(axis=1),
                "best": np.isclose(mean, mean.max(), rtol=1e-12, atol=0),
            }
        )


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
