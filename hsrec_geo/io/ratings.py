"""Reads ratings, which are numbers or sentiment labels."""

import numpy as np
import pyarrow as pa

from hsrec_geo.io.cells import matches
from hsrec_geo.io.numbers import parse_numbers

SENTIMENTS = {"positive": 1, "neutral": 0, "negative": -1}


def parse_ratings(text: pa.Array) -> np.ndarray:
    """Reads numbers, and the labels of ``SENTIMENTS`` in any case. The rest is NaN."""
    ratings = parse_numbers(text)
    if np.isnan(ratings).sum() == text.null_count:
        return ratings
    labelled = [matches(text, f"^{label}$") for label in SENTIMENTS]
    return np.select(labelled, list(SENTIMENTS.values()), ratings)
