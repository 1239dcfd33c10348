"""A generated shop's export of invoice lines, with the blemishes of a real one."""

import numpy as np
import pandas as pd

from hsrec_geo.errors import check_count

_RANGES = ("HANGING HEART", "RED SPOTTED", "VINTAGE ROSE", "WOODLAND", "PAISLEY", "SEASIDE")
_THINGS = ("MUG", "LANTERN", "LUNCH BAG", "CAKE STAND", "DOORMAT", "TEACUP", "CLOCK", "APRON")
_COLOURS = ("WHITE", "PINK", "BLUE")
_FIRST_CUSTOMER, _FIRST_CODE, _FIRST_INVOICE = 17_850, 22_400, 500_000
_START, _MINUTES = pd.Timestamp("2010-12-01"), 373 * 24 * 60
_ORDERS, _STAPLES, _OTHERS = 5, 3, 3
_REORDER, _GUEST_SHARE, _RETURN_SHARE = 0.6, 0.1, 0.02


def synthetic_shop(customers: int = 300, seed: int = 0) -> pd.DataFrame:
    """Generates a year of invoice lines, in the columns of UCI's Online Retail.

    Each customer reorders a few staples, and fills the order from one range of goods, whose titles
    share words. A tenth of the orders have no customer, and a few lines are returned.

    Args:
        customers: Their number. Their ids count from 17850, and 144 stock codes from 22400.
        seed: The same seed gives the same table.
    """
    check_count("customers", customers)
    rng = np.random.default_rng(seed)
    titles = np.array([f"{c} {r} {t}" for r in _RANGES for t in _THINGS for c in _COLOURS])
    customer = np.repeat(np.arange(customers), 2 + rng.poisson(_ORDERS - 2, customers))
    customer, orders = rng.permutation(customer), len(customer)
    minute = np.sort(rng.integers(_MINUTES, size=orders))

    staples = rng.integers(len(titles), size=(customers, _STAPLES))[customer]
    size = len(titles) // len(_RANGES)
    others = staples[:, :1] // size * size + rng.integers(size, size=(orders, _OTHERS))
    taken = np.hstack([rng.random(staples.shape) < _REORDER, np.ones_like(others, bool)])
    order, item = taken.nonzero()[0], np.hstack([staples, others])[taken]
    known = np.where(rng.random(orders) < _GUEST_SHARE, np.nan, _FIRST_CUSTOMER + customer)
    lines = pd.DataFrame(
        {
            "InvoiceNo": (_FIRST_INVOICE + order).astype(str),
            "StockCode": (_FIRST_CODE + item).astype(str),
            "Description": titles[item],
            "Quantity": rng.geometric(0.2, len(item)),
            "InvoiceDate": _START + pd.to_timedelta(minute[order], unit="min"),
            "UnitPrice": rng.integers(40, 1300, len(titles))[item] / 100,
            "CustomerID": known[order],
            "Country": "United Kingdom",
        }
    )
    back = lines[rng.random(len(lines)) < _RETURN_SHARE]
    returns = back.assign(
        InvoiceNo="C" + back["InvoiceNo"],
        Quantity=-back["Quantity"],
        InvoiceDate=back["InvoiceDate"] + pd.Timedelta(days=3),
    )
    return pd.concat([lines, returns]).sort_values("InvoiceDate", kind="stable", ignore_index=True)
