import pandas as pd
import pytest

from hsrec_geo import Dataset


@pytest.fixture(scope="session")
def orders():
    """Makes a data set of one text a user, in which a word is an order and a letter an item."""

    def orders(*users, items=""):
        rows = [
            (f"u{user}", item, 1_700_000_000 + step)
            for user, text in enumerate(users)
            for step, order in enumerate(text.split())
            for item in order
        ]
        listed = pd.DataFrame({"item": list(items)}) if items else None
        return Dataset.from_frames(
            pd.DataFrame(rows, columns=["user", "item", "time"]), items=listed
        )

    return orders
