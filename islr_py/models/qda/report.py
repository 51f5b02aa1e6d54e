"""The report of a quadratic discriminant analysis."""

import numpy as np
import pandas as pd

from islr_py.models.qda.fit import QdaFit
from islr_py.models.shared.discriminant.report import clearest, describe_discriminant
from islr_py.results.document import Description, Tabular
from islr_py.results.printing import axis_labels
from islr_py.results.wording import say


def describe(fit: QdaFit) -> Description:
    """The report, with each class's spreads."""
    sds = np.sqrt(fit.groups.squares.T / (fit.groups.counts - 1))
    spreads = pd.DataFrame(sds, fit.means.columns, axis_labels(fit.means.index))
    caption = say("discriminant.captions.spreads")
    return describe_discriminant(fit, [Tabular(clearest(fit, spreads), caption)])
