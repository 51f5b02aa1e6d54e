import pytest

import islr_py as ip
from islr_py.errors import UnknownArgumentError
from tests.support import assert_matches, dataset, r_results

IRIS = dataset("iris")


@pytest.mark.parametrize("r", r_results("classifiers")["left_out"], ids=lambda r: r["model"])
def test_the_call_offered_for_cv_gives_mass_s_posteriors(r):
    model, data = getattr(ip, r["model"]), dataset(r["data"])
    with pytest.raises(UnknownArgumentError, match=r'cv\(fit.update\(prior=fit.prior\), "loo"\)'):
        model(r["formula"], data, CV=True)
    fit = model(r["formula"], data)
    assert_matches(ip.cv(fit.update(prior=fit.prior), "loo").probabilities, r["posterior"])


@pytest.mark.parametrize(
    ("model", "keyword", "advice"),
    [(ip.knn, "prob", 'type="prob"'), (ip.multinom, "trace", "Leave it out")],
)
def test_r_s_keywords_get_advice(model, keyword, advice):
    with pytest.raises(UnknownArgumentError, match=advice):
        model("Species ~ .", IRIS, **{keyword: True})


def test_r_s_matrix_form_gets_advice():
    x = IRIS.iloc[:, :4]
    with pytest.raises(ip.FormulaError, match=r'knn\("y ~ .", train\)'):
        ip.knn(x, x, IRIS.Species, k=3)


def test_r_s_components_keep_their_names():
    assert ip.lda("Species ~ .", IRIS).N == 150
    assert ip.multinom("Species ~ Sepal.Width", IRIS).lev == ["setosa", "versicolor", "virginica"]
