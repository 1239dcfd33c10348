"""Whether one model beats another, by a paired test across users."""

from itertools import combinations

import numpy as np

_ROUNDING = 1e-12


def against_best(values: np.ndarray) -> np.ndarray:
    """The p-value ``[M]`` of each model's difference from the one with the highest mean.

    The same figures choose the best, so any pair might have been the one that is shown. Holm's
    correction therefore runs over all pairs. The best itself gets 1.

    Args:
        values: ``[M, U]``, one metric of each model for the same users.
    """
    p = np.ones((len(values), len(values)))
    pairs = list(combinations(range(len(values)), 2))
    raw = np.array([paired_test(values[one] - values[other]) for one, other in pairs])
    for (one, other), corrected in zip(pairs, holm(raw), strict=True):
        p[one, other] = p[other, one] = corrected
    return p[values.mean(1).argmax()]


def paired_test(differences: np.ndarray) -> float:
    """The two-sided p-value of Student's t-test, that the users' mean difference is zero.

    Differences that are all alike have no t, so they get the sign test: 1 for a single user.
    """
    from scipy import stats  # It is slow to import, which training and serving are spared.

    if np.abs(differences).max() < _ROUNDING:
        return 1.0
    if np.ptp(differences) < _ROUNDING:
        return 0.5 ** (len(differences) - 1)
    return float(stats.ttest_1samp(differences, 0).pvalue)


def holm(p: np.ndarray) -> np.ndarray:
    """Corrects p-values ``[N]``, so that a level bounds the chance of any false finding."""
    order = p.argsort()
    corrected = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return corrected.clip(max=1)[order.argsort()]
