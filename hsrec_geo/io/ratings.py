"""Reads ratings, which are numbers or sentiment labels."""

import numpy as np
import pyarrow as pa

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import matches
from hsrec_geo.io.numbers import parse_numbers
from hsrec_geo.io.probe import ENOUGH, Probe

SENTIMENTS = {"positive": 1, "neutral": 0, "negative": -1}


def parse_ratings(text: pa.Array) -> np.ndarray:
    """Reads numbers, and the labels of ``SENTIMENTS`` in any case. The rest is NaN."""
    ratings = parse_numbers(text)
    if np.isnan(ratings).sum() == text.null_count:
        return ratings
    labelled = [matches(text, f"^{label}$") for label in SENTIMENTS]
    return np.select(labelled, list(SENTIMENTS.values()), ratings)


def check_graded(probe: Probe, column: str) -> None:
    """Refuses ratings that only say yes or no, as every no would be predicted like a yes."""
    ratings = set(parse_numbers(probe.values(column)).tolist())
    if len(probe.table) >= ENOUGH and ratings in ({0, 1}, {-1, 1}):
        raise InputError(
            f'{probe.whole.name}: column "{column}" holds only {min(ratings):g} and 1. Drop the'
            f" dislikes with min_rating=1, or keep them with min_rating={min(ratings):g}"
        )
