import numpy as np
import pytest
from scipy import stats

from hsrec_geo.study import Verdict

RNG = np.random.default_rng(0)
USERS, NOISE = RNG.uniform(0.2, 0.4, 50), RNG.normal(0, 0.05, (3, 50))
NOISE -= NOISE.mean(1, keepdims=True)
USERS += 0.3 - USERS.mean()


def figures(gain):
    others = {"ease": NOISE[0], "trending": NOISE[1] - 0.1, "sasrec": NOISE[2] + 0.3}
    return {name: USERS + x for name, x in ({"hsrec": gain} | others).items()}


@pytest.mark.parametrize(
    ("gain", "outcome", "words"),
    [
        (0.03, "better", "is worth using here: it is better than ease"),
        (0.003, "indistinguishable", "cannot be told apart from ease"),
        (-0.03, "worse", "is not worth using here: it is worse than ease"),
    ],
)
def test_the_outcome_follows_the_paired_test_against_the_best_baseline(gain, outcome, words):
    ndcg = figures(gain)
    verdict, p = Verdict.of(ndcg), stats.ttest_rel(ndcg["hsrec"], ndcg["ease"]).pvalue
    assert (verdict.outcome, verdict.baselines, verdict.p) == (outcome, 2, pytest.approx(p))
    assert str(verdict).endswith(
        f"{words}, the best of 2 cheap baselines, with an NDCG@10 of {0.3 + gain:.4f} against"
        f" 0.3000 ({gain / 0.3:+.1%}; paired t-test across 50 users, p = {p:.2g})."
    )


def test_to_be_better_it_must_beat_a_noisier_baseline_too():
    ndcg = figures(0.03) | {"sknn": USERS + 8 * NOISE[2] - 0.001}
    assert (Verdict.of(ndcg).baseline, Verdict.of(ndcg).outcome) == ("ease", "indistinguishable")


def test_to_be_worse_than_the_best_of_several_is_corrected():
    ndcg = {"hsrec": USERS, "ease": USERS + NOISE[0] + 0.015, "sknn": USERS + NOISE[1]}
    p = stats.ttest_rel(ndcg["hsrec"], ndcg["ease"]).pvalue
    assert Verdict.of(ndcg).p == pytest.approx(2 * p)


@pytest.mark.parametrize("names", ["hsrec sasrec", "hsrec popular", "sasrec ease"])
def test_there_is_none_without_hsrec_and_a_cheap_baseline(names):
    assert Verdict.of(dict.fromkeys(names.split(), USERS)) is None


def test_a_baseline_without_a_hit_gives_no_percentage():
    verdict = Verdict.of({"hsrec": np.ones(1), "ease": np.zeros(1)})
    assert str(verdict).endswith("against 0.0000 (paired t-test across 1 user, p = 1).")
