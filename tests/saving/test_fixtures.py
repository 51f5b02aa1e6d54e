"""Files from earlier releases still open, and predict as they did."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.core.model_info import MODELS
from tests.saving.fixtures import FOLDER, TERMS, predictions, write_missing

pytestmark = pytest.mark.filterwarnings("ignore:.*outside:islr_py.IslrWarning")


def with_margins(table):
    """A limit near 0 would magnify the last digits of SciPy's t quantile, which vary by version."""
    limits = [name for name in table if str(name).startswith("lwr")]
    return table.assign(**{k: table[k.replace("lwr", "expected")] - table[k] for k in limits})


def assert_predicts_as_it_did(path):
    fit = islr.load_model(path)
    expected = pd.read_csv(path.with_name(path.name.partition(".")[0] + ".csv"))
    np.testing.assert_allclose(
        with_margins(predictions(fit)), with_margins(expected), rtol=1e-9, atol=1e-12
    )
    assert str(fit.summary())
    seen = getattr(fit, "observations", None)
    has_rows = seen.has_rows if seen else vars(fit).get("training") is not None
    assert has_rows == (".rows" in path.suffixes)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.islr")), ids=lambda path: path.stem)
def test_an_earlier_file_opens(path):
    assert_predicts_as_it_did(path)


def test_the_generator_never_overwrites(tmp_path):
    write_missing(tmp_path, TERMS)
    first, _, _, last = sorted(tmp_path.glob("*.islr"))
    for path in (first, last):
        assert_predicts_as_it_did(path)
    first.write_bytes(b"kept")
    write_missing(tmp_path, TERMS)
    assert first.read_bytes() == b"kept"


def test_every_model_has_a_file():
    assert {path.stem.partition("-")[0] for path in FOLDER.glob("*.islr")} >= set(MODELS)
