import numpy as np
import pandas as pd
import pytest

from hsrec_geo.serving.frames import table


@pytest.mark.parametrize("rows", [1, 3])
def test_a_table_is_the_frame_that_pandas_makes_and_its_own(rows):
    def columns():
        text, number = np.array(["007", None, "b"], object)[:rows], np.arange(rows)
        return {"user": text, "rank": number, "score": number / 2, "fallback": number > 0}

    one, other = table(columns()), table(columns())
    one.loc[0, ["user", "rank"]], one.columns.name = ["a", 9], "changed"
    assert one.iloc[0].tolist() == ["a", 9, 0.0, False]
    pd.testing.assert_frame_equal(other, pd.DataFrame(columns()))
