import math

import numpy as np
import pytest

from hsrec_geo.evaluation import against_best
from hsrec_geo.evaluation.significance import holm, paired_test


def p_of_three(differences):
    """With two degrees of freedom, Student's distribution has a closed form."""
    t = np.mean(differences) / np.std(differences, ddof=1) * math.sqrt(3)
    return 1 - abs(t) / math.sqrt(2 + t * t)


def test_the_p_value_is_that_of_students_distribution_on_both_sides():
    gain = np.array([0.3, 0.1, 0.25])
    assert paired_test(gain) == paired_test(-gain) == pytest.approx(p_of_three(gain))


@pytest.mark.parametrize(
    ("differences", "p"),
    [
        ([0, 0, 0], 1),
        ([0.1 + 0.2 - 0.3] * 50, 1),
        ([1], 1),
        ([1, 1], 1 / 2),
        ([1 / 3, 1 - 2 / 3, 1 / 3], 1 / 4),
        ([-1] * 11, 1 / 1024),
    ],
)
@pytest.mark.filterwarnings("error")
def test_differences_without_spread_are_judged_by_their_signs(differences, p):
    assert paired_test(np.array(differences, float)) == p


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6, 0.7])) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


def test_the_correction_counts_the_pairs_without_the_best_too():
    low, best, middle = values = np.array([[0.0, 0.1, 0.0], [0.9, 1.0, 0.8], [0.5, 0.9, 0.7]])
    raw = [p_of_three(pair) for pair in (best - low, middle - low, best - middle)]
    assert raw == sorted(raw)
    assert against_best(values) == pytest.approx([3 * raw[0], 1, max(2 * raw[1], raw[2])])


def test_a_model_alone_is_the_best():
    assert against_best(np.array([[0.0, 1.0]])).tolist() == [1]
