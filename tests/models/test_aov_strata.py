"""aov with Error(), against R's aov, emmeans, car and lmerTest."""

import re

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.errors import quietly
from tests.support import assert_matches, lines, r_results

R = r_results("aov_strata")
TABLES = {name: pd.DataFrame(rows) for name, rows in R["tables"].items()}
TABLES["CO2"]["Type"] = pd.Categorical(TABLES["CO2"]["Type"], ["Quebec", "Mississippi"])
TABLES["CO2"]["Treatment"] = pd.Categorical(TABLES["CO2"]["Treatment"], ["nonchilled", "chilled"])
OATS = TABLES["oats"]
# In R the subjects are a factor.
MEASURES = TABLES["rm"] = TABLES["rm"].astype({"s": int})
SPLIT_PLOT = islr.aov("Y ~ N * V + Error(B/V)", OATS)
FIGURES = ["estimate", "std.error", "df", "conf.low", "conf.high", "statistic", "p.value"]


def fitted(formula, data):
    with quietly():
        return islr.aov(formula, data)


def assert_printed_alike(ours, theirs):
    """From after the call. Balanced data often end in an exact 5, which the last bit rounds."""
    texts = (re.search("(Grand|Stratum|Error:).*", str(t), re.S)[0] for t in (ours, theirs))
    ours, theirs = ("\n".join(lines(text.partition("\nNote:")[0])) for text in texts)
    assert re.sub(r"\d", "0", ours) == re.sub(r"\d", "0", theirs)
    digits = [np.array(re.findall(r"\d+", text.replace(".", "")), int) for text in (ours, theirs)]
    assert np.abs(digits[0] - digits[1]).max() <= 1
    assert (digits[0] != digits[1]).sum() <= 2


@pytest.mark.parametrize("case", R["cases"], ids=lambda case: case["formula"])
def test_strata_are_those_of_r(case):
    fit = fitted(case["formula"], TABLES[case["data"]].drop(case["without"]))
    assert_printed_alike(fit, case["printed"])
    assert_printed_alike(fit.summary(), case["summary"])
    assert any("is singular" in note for note in fit.notes) == case["singular"]
    assert_matches(fit.coef().droplevel("stratum"), case["coef"], atol=1e-9)
    tidy, expected = fit.tidy(), pd.DataFrame(case["tidy"]).reindex(columns=fit.tidy().columns)
    assert tidy.iloc[:, :2].to_numpy().tolist() == expected.iloc[:, :2].to_numpy().tolist()
    assert_matches(tidy.iloc[:, 2:], expected.iloc[:, 2:])
    for specs, expected in dict(case["means"]).items():
        with quietly():
            means = islr.emmeans(fit, specs)
        assert_matches(means.tidy()[FIGURES], expected["means"])
        pairs, expected = islr.pairs(means).tidy()[FIGURES], np.array(expected["pairs"])
        assert_matches(pairs.iloc[:, :3], expected[:, :3], atol=1e-10)
        assert_matches(pairs.iloc[:, 3:], expected[:, 3:], atol=2e-4)  # R's qtukey has four digits.


def test_means_are_a_mixed_models_where_rs_aov_would_be_biased():
    unequal, crossed = fitted("y ~ g * a + Error(s/a)", MEASURES), "Y ~ V + Error(B + N)"
    assert_matches(islr.emmeans(unequal, "~ g * a").tidy()[FIGURES[:3]], R["mixed"], 1e-4)
    assert_matches(islr.emmeans(fitted(crossed, OATS), "V").tidy()[FIGURES[:3]], R["crossed"], 1e-4)


def test_r_is_told_that_numbered_subjects_are_groups():
    fit = fitted("y ~ a + Error(s/a)", MEASURES)
    assert "y ~ a + Error(factor(s) + factor(s):a)" in str(fit.r_code)


def test_tukeys_differences_have_the_errors_of_their_strata():
    [case, *_], found = R["cases"], islr.tukey_hsd(SPLIT_PLOT)
    for term, specs in {"V": "~ V", "N": "~ N", "N:V": "~ N * V"}.items():
        expected = np.array(case["means"][specs]["pairs"])[:, [0, 4, 3, 6]] * [-1, -1, -1, 1]
        assert_matches(found[term], expected, atol=2e-4)


def test_marginal_tests_and_sphericity_are_cars():
    fit = fitted("y ~ g * a * b + Error(s/(a * b))", MEASURES)
    for kind in (2, 3):
        expected = R[f"type{kind}"]
        table = fit.anova(type=kind).loc[expected["index"]]
        assert_matches(table.iloc[:, [1, 0, 3, 2, 4, 5]], expected["values"])
    table = fit.sphericity().loc[R["mauchly"]["index"]]
    assert_matches(table.iloc[:, :2], R["mauchly"]["values"])
    assert_matches(table.iloc[:, 2:], R["corrected"]["values"])
    pooled = fitted(
        "y ~ g * a + Error(s)", MEASURES.groupby(["s", "g", "a"]).mean(True).reset_index()
    )
    assert_matches(pooled.sphericity(), table.loc[["a", "g:a"]])


def test_the_findings_use_each_terms_own_stratum():
    found = islr.findings(SPLIT_PLOT)
    about_v = found[found["sentence"].str.contains(r"levels of V|Victory")]
    assert_matches(about_v["p.value"].iloc[0], R["cases"][0]["tidy"][1]["p.value"])
    widest = np.array(R["cases"][0]["means"]["~ V"]["pairs"])[-1]
    assert_matches(about_v["p.value"].iloc[1], widest[-1], 1e-6)
    assert "p = 0.272" in islr.report(SPLIT_PLOT, teach=True).html


@pytest.mark.parametrize("verb", ["emmeans", "tukey_hsd", "avg_comparisons", "findings"])
def test_an_unbalanced_design_is_sent_to_lmer(verb):
    call = r'lmer\("Y ~ N \+ V \+ N:V \+ \(1 \| B\) \+ \(1 \| B:V\)", data\)'
    with pytest.warns(islr.IslrWarning, match=call):
        fit = islr.aov("Y ~ N * V + Error(B/V)", OATS.iloc[1:])
    with pytest.raises(islr.DataError, match=call):
        getattr(islr, verb)(fit, "V")


def test_checks_find_what_was_planted():
    random, n = np.random.default_rng(1), 60
    data = pd.DataFrame({"s": np.repeat(range(n), 5), "t": np.tile(list("abcde"), n)})
    noise, level = random.normal(size=(n, 5)), random.normal(size=(n, 1))
    responses = {
        "": level + noise,
        "sphericity": level + noise.cumsum(axis=1),
        "nonconstant_variance": np.exp(level + 0.2 * noise),
        "outliers": level + noise + 9 * np.eye(n, 5, 4),
    }
    for name, y in responses.items():
        verdicts = islr.check(islr.aov("y ~ t + Error(s)", data.assign(y=y.ravel()))).table.verdict
        assert verdicts[name] == "problem" if name else set(verdicts) == {"ok", "not assessed"}
    assert islr.check(fitted("Y ~ V + Error(B)", OATS[1:])).table.verdict["balance"] == "problem"


def test_many_subjects_need_no_dense_matrix():
    n = 20_000
    data = pd.DataFrame({"s": np.repeat(range(n), 4), "a": [*"ppqq"] * n, "b": [*"uvuv"] * n})
    y = np.random.default_rng(1).normal(size=(n, 4))
    table = islr.aov("y ~ a * b + Error(s/(a * b))", data.assign(y=y.ravel())).anova()
    paired = islr.t_test(y @ [1, -1, -1, 1])
    assert_matches(table.loc["a:b", "F value"], paired.statistic**2)
    linked = data.assign(y=y.ravel(), item=np.arange(4 * n) % 4_001)
    with pytest.raises(islr.DataError, match="too many for aov"):
        islr.aov("y ~ a + Error(s + item)", linked)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("Y ~ V + Error(B) + Error(N)", {}, "one Error"),
        ("Y ~ V + Error(B)", {"weights": "Y"}, "cannot use weights"),
        ("Y ~ V + Error(B)", {"subset": "B == 'I'"}, "B has one value"),
    ],
)
def test_bad_input_names_its_cause(formula, options, cause):
    with pytest.raises(ValueError, match=cause):
        islr.aov(formula, OATS, **options)
