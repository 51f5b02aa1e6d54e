"""The cases of tests/reference/classifiers.R: fit to the odd rows, predict the even ones."""

import pytest

from islr_py.errors import quietly
from tests.support import dataset, r_results


def r_cases(model):
    """A fixture of (our fit, the held-out rows, R's results)."""
    cases = r_results("classifiers")[model.__name__]

    @pytest.fixture(scope="module", params=cases)
    def fitted(request):
        r = cases[request.param]
        data = dataset(r["data"])
        with quietly():
            fit = model(r["formula"], data.iloc[::2], **dict(r["options"]))
        return fit, data.iloc[1::2], r

    return fitted


def after(heading, text):
    """Printed text from a heading on: R wraps a long call, and we name every argument."""
    text = str(text)
    return text[text.index(heading) :]
