"""The ranges that a Design keeps."""

import numpy as np
import pandas as pd

from islr_py import lm


def test_ranges_are_of_the_predictors_columns_in_the_rows_used():
    data = pd.DataFrame(
        {
            "y": [1.0, 3, 2, 5, 4, 7, 6, 9, np.nan, 1],
            "x": [2.0, 3, 5, 7, 11, 13, 17, 19, 500, 900],
            "day": pd.Timestamp("1970-01-01") + pd.to_timedelta(np.arange(10) ** 2, "D"),
            "gappy": [np.nan, 1, 2, np.inf, 4, np.nan, 3, 2, 1, 0],
            "flag": [True, False] * 5,
        }
    )
    fit = lm("y ~ log(x) + day + is.na(gappy) + flag", data, weights=[1] * 9 + [0])
    assert fit.design.ranges == {"x": (2, 19), "day": (0, 49), "gappy": (1, 4)}
