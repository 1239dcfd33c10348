import numpy as np
import pyarrow as pa
import pytest

from hsrec_geo.io.cells import TEXT
from hsrec_geo.io.numbers import parse_numbers


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "2.5", "1e3", "inf", None], [1, 2.5, 1000, np.nan, np.nan]),
        (["1,234.5", "1,200", "3"], [1234.5, 1200, 3]),
        (["1.234,5", "1.200", "4,5"], [1234.5, 1200, 4.5]),
        (["1\xa0234,5", "1'200"], [1234.5, 1200]),
        (["$12.50", "-$3", "$-3", "4 €"], [12.5, -3, -3, 4]),
        (["(2)", "2-", "\u22122", "+2"], [-2, -2, -2, 2]),
        (["3 kg", "4kg", "500 g"], [3, 4, np.nan]),
        (["1 star", "5 stars"], [1, 5]),
        (["A100", "1.2.3", "10-20", "\uff12"], [np.nan, np.nan, np.nan, 2]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    np.testing.assert_array_equal(parse_numbers(pa.array(cells, TEXT)), expected)
