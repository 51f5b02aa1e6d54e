"""The checks, findings, adjusted means and tables of a Cox model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import islr_py as ip
from islr_py.assess.findings.tables import coefficient_table
from islr_py.errors import NotApplicableError
from tests.benchmarks.check_rates import CORRECT, DEFECTIVE, drawn, run_remedy
from tests.support import dataset, r_results

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
SAVED = r_results("coxph_views")


def fitted(name, right, left="Surv(time, status)", **options):
    data = dataset(f"survival_{name}")
    return ip.coxph(f"{left} ~ {right}", data, **options), data


@pytest.mark.parametrize("case", SAVED["means"], ids=lambda case: case["data"])
def test_adjusted_means_are_rs(case):
    fit = ip.coxph(case["formula"], dataset(case["data"]))
    means = ip.emmeans(fit, case["specs"], type="response")
    trends = ip.emtrends(fit, case["specs"], var=case["var"])
    for key, ours in {
        "means": means,
        "pairs": ip.pairs(means, adjust="none"),
        "trends": trends,
    }.items():
        theirs = np.array([[*row[-5:-3], *row[-2:]] for row in case[key]])
        columns = ["estimate", "std.error", "conf.low", "conf.high"]
        assert_allclose(ours.tidy()[columns], theirs, rtol=1e-6)


def test_surv_split_is_rs():
    lung, heart = dataset("survival_lung"), dataset("survival_heart")
    splits = {
        "lung": ip.surv_split(
            "Surv(time, status) ~ .", lung, [310, 180], episode="period", id="row"
        ),
        "heart": ip.surv_split("Surv(start, stop, event) ~ .", heart, [16, 50], episode="period"),
    }
    for name, ours in splits.items():
        assert_allclose(ours[list(SAVED[name])], pd.DataFrame(SAVED[name]).astype(float))
    with pytest.raises(ip.DataError, match="overwrite 'age'"):
        ip.surv_split("Surv(time, status) ~ .", lung, 100, episode="age")
    with pytest.raises(ip.DataError, match="above 0"):
        ip.surv_split("Surv(time, status) ~ .", lung, [0, 100])


@pytest.mark.parametrize("label", [k for k in DEFECTIVE if k.startswith("cox")])
def test_a_planted_fault_is_the_only_problem_and_its_remedy_runs(label):
    name, make = DEFECTIVE[label]
    fit, data = drawn(label, make, 500, 1, 0)
    checks = ip.check(fit)
    assert list(checks.table.query("verdict == 'problem'").index) == [name]
    after = run_remedy(checks.advice, fit, data)
    if "fading" in label:
        # The periods need not end just where the planted ratio changes.
        assert ip.anova(after, type=2).iloc[-1, -1] < 0.001
    elif isinstance(after, type(fit)):
        assert ip.check(after).table.verdict[name] != "problem"


@pytest.mark.parametrize("label", [k for k in CORRECT if k.startswith("cox")])
def test_a_correct_model_has_no_problem(label):
    assert "problem" not in set(ip.check(drawn(label, CORRECT[label], 200, 1, 0)[0]).table.verdict)


def test_a_ratio_that_changes_is_called_an_average_and_then_given_by_period():
    fit, data = fitted("veteran", "trt + celltype + karno", subset="time > 2")
    checks = ip.check(fit)
    assert checks.table.verdict["proportional_hazards"] == "problem"
    said = ip.findings(fit, focus="karno").sentence
    assert said[0].endswith("each ratio for karno is an average over time.")
    split = run_remedy(checks.advice, fit, data)
    assert split.nevent == fit.nevent
    assert ip.check(split).table.verdict["proportional_hazards"] != "problem"
    said = " ".join(ip.findings(split).sentence)
    assert "At period = 3 (time 120 to 999), the hazard ratio" in said
    assert "for period" not in said
    assert "own baseline hazard" in ip.emmeans(split, "period").notes[0]


def test_a_finding_is_the_hazard_ratio_and_its_call_gives_it():
    fit, data = fitted("lung", "age + sex")
    row = ip.findings(fit, focus="sex").iloc[0]
    assert row.sentence.startswith("The hazard ratio is 0.599 for sex = 2 against 1")
    assert row.sentence.endswith("; the event is status = 2).")
    assert_allclose(row.iloc[1:4].astype(float), ip.hazard_ratios(fit).loc["sex"])
    assert_allclose(run_remedy(row.call, fit, data).tidy().estimate, row.estimate)


def test_recurrent_events_need_clusters_but_periods_do_not():
    fit, data = fitted("cgd", "treat + hos.cat", "Surv(tstart, tstop, status)")
    assert "clustered errors" in ip.findings(fit).sentence[0]
    clustered = run_remedy(ip.check(fit).advice, fit, data)
    tests = ip.findings(clustered).query("estimate.isna()")
    assert_allclose(tests["p.value"], ip.anova(clustered, type=2, test="Wald").iloc[1, -1])
    assert "Kaplan-Meier" in clustered.charts("curves", by="treat")[0].title
    heart, _ = fitted("heart", "age + transplant", "Surv(start, stop, event)")
    assert ip.check(heart).table.verdict["grouped_rows"] == "ok"


def test_an_infinite_estimate_gets_no_size():
    fit, _ = drawn("", DEFECTIVE["cox, no events"][1], 200, 1, 0)
    found = ip.findings(fit)
    assert "estimated as 0 or infinity" in " ".join(str(found).split())
    assert "site = r" not in " ".join(found.sentence)


def test_the_plots_tables_and_lessons():
    fit, _ = fitted("lung", "age + sex")
    assert list(fit.charts()[0].y.ticks.values()) == [
        "sex = 1 (reference)",
        "sex = 2",
        "age, per unit",
    ]
    table = " ".join(str(ip.modelsummary(fit, exponentiate=True)).split())
    assert "Observations 228 Events 165 Concordance 0.603" in table
    assert "Hazard ratio" in table
    assert "R²" not in table
    assert "= 0.6029" in str(ip.explain(fit, "concordance"))
    for verb in (ip.avg_predictions, ip.avg_comparisons, ip.avg_slopes):
        with pytest.raises(NotApplicableError, match="survfit"):
            verb(fit)


def test_a_split_keeps_zero_times_and_each_subject_whole():
    data = dataset("survival_veteran").assign(time=lambda d: d.time - 1, w=lambda d: d.age / 50)
    fit = ip.coxph("Surv(time, status) ~ trt + karno", data, weights="w")
    split = run_remedy(ip.check(fit).table.remedy["proportional_hazards"], fit, data)
    same = ip.update(split, ". ~ . - karno:strata(period)")
    assert_allclose(same.vcov(), fit.vcov(), rtol=1e-6)
    plain = ip.update(split, cluster=None, weights=None)
    assert ip.cv(plain, seed=1).error == ip.cv(plain, groups="source_row", seed=1).error
    assert ip.test_error(plain, plain.inputs.data)
    assert "does not compare two rows" not in str(ip.explain(plain, "karno"))


def test_a_drift_is_said_once_and_the_table_has_the_ratios():
    fit, _ = fitted("veteran", "celltype + karno")
    assert sum("each ratio for celltype" in s for s in ip.findings(fit).sentence) == 1
    table = coefficient_table(fit, 0.9).frame[["Hazard ratio", "Lower", "Upper"]]
    assert_allclose(table, ip.hazard_ratios(fit, 0.9))
    named = ip.findings(fit, labels={"status": "Died"}).sentence[0]
    assert "the event is Died = 1" in named
    uncensored, _ = fitted("veteran", "karno", "Surv(time)")
    assert "every row" not in f"{ip.findings(uncensored)} {ip.explain(uncensored, 'karno')}"
