"""Checks, findings and reports look at a sample, but their figures are of the whole fit."""

import re

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import check, glm, lm
from islr_py.errors import IslrWarning, quietly
from islr_py.out_of_core import row_groups, row_reader, sample
from islr_py.results.readable import readable
from tests.out_of_core.tables import TABLE, both, close, in_parts, split

N = 8_000


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch, _small_blocks_and_no_memory):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 1_500)
    monkeypatch.setattr(row_reader, "_CELLS_AT_ONCE", 30_000)


def sound():
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"x": rng.normal(size=N), "g": rng.choice(["a", "b"], N)})
    table.loc[[70, 7_000], "g"] = "rare"
    return table.assign(y=table.x + (table.g == "b") + rng.normal(size=N))


def fitted(table, formula="y ~ x + g", model=lm, **options):
    return both(model, formula, table, split(table, (0, 3_000)), **options)


def test_the_extreme_rows_raise_no_false_alarm():
    checks = check(fitted(sound(), "y ~ x")[0])
    assert set(checks.table.verdict) == {"ok"}
    assert "a random sample of 1," in " ".join(str(checks).split())


def test_a_bad_row_outside_the_sample_is_named_with_its_own_figures():
    table = sound().assign(unused=pd.array(np.linspace(0, 1, N), "float64[pyarrow]"))
    table.loc[5_432, ["x", "y"]] = 40, -60
    fit, whole = fitted(table)
    assert 5_432 not in fit.sampled().frame.index
    found = check(fit).table
    assert found.verdict["influence"] == "problem"
    assert f"{readable(whole.rstudent()[5_432])}, in row 5432" in found.finding["outliers"]
    assert readable(whole.cooks_distance().max()) in found.finding["influence"]
    assert eval(found.remedy["influence"], vars(islr), {"fit": fit}).index[0] == 5_432
    page = islr.report(fit, labels={"x": "Dose"}).html
    assert all(text in page for text in ("5432", "a random sample of", "8,000"))
    assert "Training RMSE" not in page
    residuals, quantiles = (repr(chart) for chart in fit.sampled().charts("diagnostics")[:2])
    assert "5432" in residuals
    assert "5432" not in quantiles


def test_the_samples_residuals_are_the_whole_fits():
    fit, whole = fitted(sound())
    some = fit.sampled()
    assert set(some.frame.variables["g"].without_unused_levels().labels) == {"a", "b", "rare"}
    close(some.rstudent(), whole.rstudent()[some.frame.index])
    with pytest.warns(IslrWarning, match="random sample"):
        assert fit.charts("residuals")


@pytest.mark.parametrize("fault", ["curve", "spread", "overdispersion"])
def test_faults_are_found_and_the_advice_runs_in_partitions(fault):
    table, rng, options = sound().query("g != 'rare'"), np.random.default_rng(4), {}
    if fault == "curve":
        table["y"] += table.x**2
    elif fault == "spread":
        table["y"] = table.x + rng.normal(size=len(table)) * np.where(table.g == "a", 1, 4)
    else:
        table["y"] = rng.negative_binomial(1, 1 / (1 + np.exp(1 + table.x / 4)))
        options = {"model": glm, "family": "poisson"}
    fit, whole = fitted(table, **options)
    checks = check(fit)
    assert checks.advised == check(whole).advised
    with quietly():
        assert eval(checks.advice, vars(islr), {"fit": fit}) is not None
        close(*(islr.findings(each) for each in (fit, whole)), 1e-6)


def test_a_long_factor_is_checked_too():
    table = sound().assign(shop=np.random.default_rng(6).integers(0, 150, N))
    found = check(fitted(table, "y ~ x + g + factor(shop)")[0]).table
    assert "problem" not in set(found.verdict)
    assert "Among all 8,000 rows" in found.finding["outliers"]


def test_an_average_over_the_sample_says_so():
    fit, _ = fitted(sound(), "I(y > 0) ~ x", glm, family="binomial")
    assert "a random sample of" in str(islr.avg_slopes(fit, "x"))


def test_an_order_that_the_table_is_not_in_is_not_assessed():
    table = sound().assign(t=np.random.default_rng(5).permutation(N))
    found = check(fitted(table)[0], order="t").table
    assert found.verdict["correlated_errors"] == "not assessed"


def test_rows_whose_labels_repeat_are_named_by_partition():
    table = sound()
    table.loc[4_001, "y"] = 500
    frame = in_parts([table[:4_000], table[4_000:].reset_index(drop=True)])
    assert "row 1 of partition 1" in check(lm("y ~ x", frame)).table.finding["outliers"]


def test_a_small_table_is_checked_in_full():
    fit, whole = both(lm, "y ~ z + h", subset="x > mean(x)", table=TABLE)
    assert check(fit).table.equals(check(whole).table)
    assert "holds all" in str(check(fit))


def test_rare_levels_raise_no_false_alarm():
    table = sound()
    table.loc[5::200, "g"] = [f"pair {k // 2}" for k in range(N // 200)]
    table.loc[[5, 205], "y"] = table.x[[5, 205]] + [1.8, -1.8]
    fit, whole = fitted(table)
    assert whole.cooks_distance().max() * whole.rank > 4
    assert check(fit).table.verdict["influence"] == "ok"


def test_a_gross_error_is_not_put_down_to_a_curve():
    table = sound().assign(y=lambda rows: rows.y + rows.x**2)
    table.loc[5_432, "y"] = 9_999
    found = check(fitted(table)[0]).table
    assert found.verdict["nonlinearity"] == found.verdict["outliers"] == "problem"


def test_overdispersed_counts_are_not_bad_rows():
    table = sound().query("g != 'rare'")
    table["y"] = np.random.default_rng(4).negative_binomial(2, 2 / (2 + np.exp(4 + table.x / 2)))
    fit, whole = fitted(table, model=glm, family="poisson")
    found = check(fit).table
    assert list(found.index[found.verdict == "problem"]) == ["overdispersion"]
    ratio = readable(whole.pearson_squares / whole.df_residual)
    assert f"in all the rows it is {ratio}." in found.finding["overdispersion"]


@pytest.mark.parametrize("family", ["binomial", "poisson", "quasipoisson"])
def test_a_response_that_needs_a_glm_is_advised_one(family):
    table, rng = sound().query("g != 'rare'"), np.random.default_rng(4)
    table["y"] = {
        "binomial": table.y.gt(0) * 1,
        "poisson": rng.poisson(np.exp(table.x / 2 - 1)),
        "quasipoisson": rng.negative_binomial(1, 1 / (1 + np.exp(table.x / 2))),
    }[family]
    fit, _ = fitted(table, contrasts={"g": "sum"})
    with quietly():
        better = eval(check(fit).advice, vars(islr), {"fit": fit, "data": split(table)})
    assert (better.family.name, better.training) == (family, None)


def test_a_remedy_that_needs_the_table_says_so():
    table = sound().assign(y=lambda rows: np.clip(np.round(2.5 + rows.y / 1.5), 1, 5))
    found = check(fitted(table)[0]).table
    assert found.remedy["response"].startswith("polr(")
    assert "needs the whole table" in found.finding["response"]


def test_events_too_rare_for_the_sample_are_not_said_to_be_few():
    table = sound().query("g != 'rare'").assign(y=lambda rows: (rows.index % 500 == 7) * 1)
    fit, _ = fitted(table, model=glm, family="binomial")
    assert "The sample has too few events" in check(fit).table.finding["nonlinearity"]
    assert "cv(" not in islr.report(fit).html


def test_a_long_factors_test_and_level_size_are_the_tables():
    rng = np.random.default_rng(6)
    table = sound().assign(shop=rng.integers(0, 60, N), y=lambda rows: rows.y > 0)
    fit, whole = fitted(table, "y ~ x + factor(shop)", glm, family="binomial")
    texts = [check(each).table.finding["small_levels"] for each in (fit, whole)]
    assert texts[0] == texts[1]
    close(*(islr.findings(each)[["p.value"]] for each in (fit, whole)), 1e-6)
    pairs = both(
        glm, "y ~ x + factor(shop)", table[:480], split(table[:480], (0,)), family="binomial"
    )
    assert all("incidental parameter" in " ".join(each.notes) for each in pairs)


def test_a_table_in_reverse_order_gets_corrected_errors():
    table = sound().assign(t=np.arange(N, 0, -1))
    table["y"] = table.x + np.convolve(table.y - table.x, np.ones(9), "same")
    fit, _ = fitted(table)
    assert check(fit, order="t").advice == 'summary(fit, vcov="NW")'
    assert "Newey-West" in islr.report(fit, order="t").html


def test_rows_without_weight_count_among_those_not_lost():
    table = sound().assign(w=np.arange(N) % 2, y=lambda rows: rows.y.mask(rows.index < 80))
    found = check(fitted(table, "y ~ x", weights="w")[0]).table
    assert "80 of the 8,000 rows" in found.finding["missing_data"]


@pytest.mark.parametrize("terms", ["dose * g", "switched + factor(shop)"])
def test_what_rarely_varies_is_not_taken_for_a_constant(terms):
    table = sound().query("g != 'rare'")
    is_odd = table.index.isin([1_111, 2_222, 5_555, 6_666])
    table = table.assign(dose=5 + is_odd, shop=table.index % 60, switched=table.index % 2 ^ is_odd)
    table.loc[is_odd, "g"] = ["a", "b", "a", "b"]
    fit, whole = fitted(table, f"y ~ x + {terms}")
    assert check(fit).table.verdict["collinearity"] == "ok"
    assert list(islr.findings(fit).sentence) == list(islr.findings(whole).sentence)


@pytest.mark.parametrize("n_codes", [6, 300])
def test_far_rows_that_hide_one_another_are_found(n_codes):
    table = sound().query("g != 'rare'")
    table.loc[table.index[11::23][:n_codes], "x"] = 9_999
    fit, whole = fitted(table)
    checks = check(fit)
    assert checks.table.verdict["influence"] == check(whole).table.verdict["influence"] == "problem"
    assert "coefficient of x near 1.0" in checks.table.finding["influence"]
    assert eval(checks.advice, vars(islr), {"fit": fit}).x.iloc[0] == 9_999
    assert "sway" in islr.findings(fit, focus="x").sentence.iloc[0]


def test_many_outliers_that_hide_one_another_are_found():
    table = sound().query("g != 'rare'")
    table.loc[[*table.index[::12], *table.index[table.g == "b"][::25]], "y"] = -999
    fit, _ = fitted(table)
    found = check(fit).table
    assert list(found.index[found.verdict == "problem"]) == ["outliers"]
    assert "those in the sample" in found.finding["outliers"]
    assert set(eval(found.remedy["outliers"], vars(islr), {"fit": fit}).y) == {-999}
    assert islr.findings(fit).sentence.str.contains("sway").any()


def test_the_shift_without_some_rows_is_that_of_a_refit():
    table = sound().assign(w=np.arange(N) % 3)
    table.loc[[100, 5_000], ["x", "y"]] = 40, -60
    fit, whole = fitted(table, weights="w")
    held = fit._with_extremes
    shifts, _ = row_groups.deletion(held, held.frame.index.get_indexer([100, 5_000]))
    moved = lm("y ~ x + g", table.drop([100, 5_000]), weights="w").coef() - whole.coef()
    close(shifts, moved.abs().to_numpy() / np.sqrt(np.diag(whole.vcov())), 1e-6)
    assert "sway" in islr.findings(fit, focus="x").sentence.iloc[0]


def test_a_long_tail_of_wide_rows_is_put_down_to_the_spread():
    table, rng = sound().query("g != 'rare'"), np.random.default_rng(1)
    table["x"] = np.exp(table.x)
    table["y"] = table.x * (1 + rng.normal(size=len(table)))
    assert check(fitted(table)[0]).advised == "nonconstant_variance"


@pytest.mark.parametrize("spread", [0, 2])
def test_small_groups_whose_rows_lie_far_apart_are_judged(spread):
    rng = np.random.default_rng(7)
    person = rng.permutation(N) // 3
    table = pd.DataFrame({"person": person, "x": rng.normal(size=N)[person]})
    table["y"] = table.x + spread * rng.normal(size=N)[person] + rng.normal(size=N)
    fit, whole = fitted(table, "y ~ x")
    assert check(fit).advice == ('summary(fit, vcov="~ person")' if spread else None)
    close(*(islr.findings(each) for each in (fit, whole)), 1e-6)


@pytest.mark.parametrize(("n_rows", "verdict"), [(4, "caution"), (20, "problem")])
def test_separation_is_graded_by_the_tables_count(n_rows, verdict):
    table = sound().query("g != 'rare'").assign(y=lambda rows: (rows.y > 0.5) * 1)
    table.loc[table.index[::390][:n_rows], ["g", "y"]] = "never", 0
    pair = fitted(table, model=glm, family="binomial")
    assert [check(each).table.verdict["separation"] for each in pair] == [verdict] * 2


def test_rows_whose_labels_repeat_within_a_partition_are_named_by_position():
    table = sound()
    table.loc[4_001, "y"] = 500
    frame = split(table.set_axis(np.arange(N) // 100), (0, 3_000))
    found = check(lm("y ~ x", frame)).table.finding["outliers"]
    assert "row at position 1001 of partition 1" in found


def test_an_added_variable_plot_has_the_whole_tables_scale():
    table = sound()
    some = fitted(table)[0].sampled()
    left = lm("x ~ g", table).residuals()
    points = some.charts("added_variable", variables=["x"])[0].layers[0]
    assert np.abs(points.x[:, None] - left.to_numpy()).min(axis=1).max() < 1e-9


def test_a_report_does_not_take_the_sample_for_all_the_training_rows():
    table = sound().assign(y=lambda rows: (rows.y > 0) * 1)
    fit = fitted(table, "y ~ x", glm, family="binomial")[0]
    assert "sampled rows wrong" in " ".join(islr.report(fit).html.split())
    assert re.search(
        r"At least [\d,]+ of the 2,000 test", islr.report(fit, test=table[:2_000]).html
    )
