"""Every unsupervised model has the check of scaling."""

import pytest

from islr_py import hclust, kmeans, prcomp
from tests.support import dataset


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
@pytest.mark.parametrize("model", [prcomp, hclust, lambda data: kmeans(data, 2, seed=1)])
def test_check_is_a_method(model):
    assert model(dataset("USArrests")).check().table.verdict["scaling"] != "ok"
