"""Fits to partitions answer as fits in memory do, without collecting the table."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import glm, lm
from islr_py.errors import DataError, IslrWarning, quietly
from tests.out_of_core.tables import TABLE, alike, both, close, split

HALVES = split(TABLE, (0, 500))


def pair(kind, formula="x * g + z", **options):
    options = {"frame": HALVES, "weights": "w", **options}
    if kind == "lm":
        return both(lm, f"y ~ {formula}", **options)
    return both(glm, f"count ~ {formula}", family="quasipoisson", **options)


@pytest.fixture(scope="module", params=["lm", "glm"])
def fits(request):
    return pair(request.param, "x * h + g + z")


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("yes ~ x + g", {"family": "binomial"}),
        ("I(yes == 'Yes') ~ x + I(2 * x)", {"family": "binomial(probit)", "weights": "w"}),
        ("cbind(count, other) ~ x + g", {"family": "binomial"}),
        ("count ~ x + offset(log(z))", {"family": "poisson", "weights": "w"}),
        ("size ~ 0 + x + k", {"family": "Gamma", "link": "log", "weights": "w"}),
        ("size ~ x", {"family": "inverse.gaussian", "link": "log", "start": [1, 0]}),
        ("y ~ x + z", {"link": "log", "weights": "w"}),
        ("yes ~ x", {"family": "binomial", "maxit": 2}),
        # Its steps leave the possible means, and are halved.
        ("flag ~ z + y", {"family": "binomial", "link": "log", "maxit": 4}),
    ],
)
def test_glm_takes_the_same_steps(formula, options):
    fit, whole = both(glm, formula, frame=HALVES, **options)
    assert (fit.iter, fit.converged, fit.notes) == (whole.iter, whole.converged, whole.notes)
    alike(fit, whole)


def test_separation_is_found():
    table = TABLE.assign(yes=TABLE.yes.mask(TABLE.g == "d", "No"))
    fit, whole = both(glm, "yes ~ x + g", table, split(table, (0, 500)), family="binomial")
    assert list(fit.unbounded) == list(whole.unbounded)
    assert (
        f"Quasi-complete separation: yes is predicted perfectly in {sum(table.g == 'd')} rows"
        in (fit.notes[0])
    )
    close(fit.confint(["x", "gd"]), whole.confint(["x", "gd"]), 1e-5)
    fit, _ = both(glm, "flag ~ x", frame=HALVES, family="binomial")
    assert fit.notes[0].startswith("Complete separation")


@pytest.mark.parametrize(
    "verb",
    [
        lambda fit: fit.vcov("HC1"),
        lambda fit: fit.vcov("HC3"),
        lambda fit: fit.vcov("NW"),
        lambda fit: fit.vcov("NW", lag=300, prewhite=False),
        lambda fit: fit.vcov(cluster="~ firm + day"),
        lambda fit: fit.tidy(vcov="~ cut(firm, 25)", conf_int=True),
        lambda fit: fit.anova(),
        lambda fit: fit.anova(type=2, test="F"),
        lambda fit: fit.anova(type=3),
        lambda fit: fit.anova(type=3, vcov="HC1"),
        lambda fit: fit.drop1(test="F"),
        lambda fit: fit.vif(),
        lambda fit: fit.linear_hypothesis("x = z"),
        lambda fit: fit.emmeans("~ g | h").tidy(),
        lambda fit: fit.emmeans("~ h", weights="cells", vcov="HC1").tidy(),
        lambda fit: fit.emtrends("~ h", var="x").tidy(),
        lambda fit: fit.predict(TABLE[5:9], interval="confidence", vcov="HC1"),
    ],
)
def test_tables_agree(fits, verb):
    with quietly():
        close(*map(verb, fits))


def test_intervals_agree(fits):
    close(*(fit.confint(["z", "gb"]) for fit in fits), 1e-6)


def test_profile_limits_are_found_through_rounding_error():
    """One failure has a fitted chance within 1e-11 of 1, where the deviance has few digits."""
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"x": rng.normal(size=4_000), "z": rng.normal(size=4_000)})
    table["y"] = table.x + rng.logistic(size=4_000) > 0
    table.loc[0, ["x", "y"]] = 27, False
    fit, whole = both(glm, "y ~ x + z", table, split(table, (0,)), family="binomial")
    with quietly():
        close(fit.confint(), whole.confint(), 1e-3)


def test_nested_fits_are_compared_and_others_refused(fits):
    smaller = [fit.update(". ~ I(x + z) + g") for fit in fits]
    tests = [{}, {"vcov": "HC1"}, *[{"test": "Rao"}] * fits[0].can("family")]
    for options in tests:
        close(*(a.anova(b, **options) for a, b in zip(smaller, fits, strict=True)))
    close(*(islr.aic(a, b) for a, b in zip(smaller, fits, strict=True)))
    texts = [islr.modelsummary([a, b], vcov="HC1") for a, b in zip(smaller, fits, strict=True)]
    assert str(texts[0]) == str(texts[1])
    fit = fits[0]
    for change, fault in [
        ({"formula": ". ~ other"}, "not nested"),
        ({"formula": ". ~ gappy"}, "different rows"),
        ({"formula": ". ~ x", "weights": "2 * w"}, "weights differ"),
    ]:
        with pytest.raises(DataError, match=fault):
            fit.update(**change).anova(fit)


@pytest.mark.parametrize(
    "verb",
    ["predict", "fitted", "residuals", "hatvalues", "rstudent", "cooks_distance", "dfbetas"],
)
def test_results_by_row_are_lazy_and_aligned(fits, verb):
    found, expected = (getattr(islr, verb)(fit) for fit in fits)
    assert isinstance(found, dd.Series | dd.DataFrame)
    close(found.compute(), expected.reindex(TABLE.index))


def test_a_lazy_column_can_join_its_frame():
    frame = split(TABLE)
    fit, whole = both(lm, "y ~ poly(x, 2) + g", frame=frame)
    close(frame.assign(t=fit.rstudent()).compute()["t"], whole.rstudent().reindex(TABLE.index))
    added = fit.augment().compute().dropna(subset=".fitted")
    close(added, whole.augment())


def test_any_fit_predicts_a_dask_frame_lazily(fits):
    for fit in fits:
        with quietly():
            expected = fit.predict(TABLE, se_fit=True, unseen="nan")
        close(fit.predict(split(TABLE), se_fit=True, unseen="nan").compute(), expected)
    with pytest.raises(DataError, match="only where missing"):
        fits[1].predict(HALVES).compute()


def test_a_saved_fit_is_a_plain_one(fits, tmp_path):
    paths = [islr.save_model(fit, tmp_path / f"{k}.islr") for k, fit in enumerate(fits)]
    loaded, expected = map(islr.load_model, paths)
    assert type(loaded) is type(fits[1])
    assert str(loaded.summary()) == str(expected.summary())
    assert loaded.design.sources["g"].levels == ("a", "b", "C", "d")
    close(loaded.predict(TABLE[5:9], type="terms"), expected.predict(TABLE[5:9], type="terms"))
    close(loaded.emmeans("~ g").tidy(), expected.emmeans("~ g").tidy())
    close(pickle.loads(pickle.dumps(fits[0])).vcov("HC0"), fits[1].vcov("HC0"))


@pytest.mark.parametrize("terms", ["g + cut(firm, 3)", "factor(k) + w2 + flag", "k2/factor(k) + x"])
def test_adjusted_means_know_the_grid(terms):
    table = TABLE.assign(w2=TABLE.w // 2, k2=np.where(TABLE.k > 2, "p", "q"))
    fit, whole = both(lm, f"y ~ h + {terms}", table, offset="z / 9")
    with quietly():
        close(*(each.emmeans("~ h").tidy() for each in (fit, whole)))


WHOLE_TABLE = [
    lambda fit: islr.cv(fit, 3, seed=1).error,
    lambda fit: islr.dwtest(fit).statistic,
    lambda fit: fit.add1("~ . + z"),
    lambda fit: fit.anova(lm("y ~ x", TABLE)),
    lambda fit: islr.rlm("y ~ x", HALVES if fit.training is None else TABLE).coef(),
    lambda fit: islr.aov("y ~ x", HALVES if fit.training is None else TABLE).coef(),
]


@pytest.mark.parametrize("verb", WHOLE_TABLE)
def test_other_work_collects_only_a_table_that_fits(verb, request):
    fit, whole = both(lm, "y ~ x + h", frame=HALVES)
    with pytest.raises(DataError, match=r"whole table in memory.* about 1,000 rows and takes"):
        verb(fit)
    request.getfixturevalue("_memory")
    with pytest.warns(IslrWarning, match="The table was collected"):
        close(verb(fit), verb(whole))


def test_a_dask_column_is_not_taken_on_trust():
    with pytest.raises(DataError, match="Put it in the table"):
        lm("y ~ x", HALVES, weights=HALVES["w"])


def test_a_later_assignment_does_not_reach_the_fit():
    frame = dd.from_pandas(TABLE, npartitions=2)
    fit, whole = both(lm, "y ~ x", frame=frame)
    frame["y"] = frame["z"]
    close(fit.vcov("HC0"), whole.vcov("HC0"))
    assert isinstance(fit.coef(), pd.Series)
