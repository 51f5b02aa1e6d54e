"""An effect plot says why it leaves a level blank."""

import numpy as np

import islr_py as ip
from islr_py.inference.effect_plots import effect_charts


def test_a_level_with_no_comparable_rows_is_blank_and_says_so():
    # No hour of July was as cool as the year's median.
    fit = ip.lm("bikers ~ mnth + temp + workingday", ip.load_data("Bikeshare"))
    months, days = effect_charts(fit, ["mnth", "workingday"])
    assert np.isnan(months.layers[0].estimate[6])
    assert (months.note, days.note) == ("Blank where no rows are comparable", "")
    asked = effect_charts(fit, "mnth", level=0.9)[0]
    assert asked.note == "Blank where no rows are comparable. 90% intervals"
