"""coxph and its verbs, against R's survival package."""

import re
from functools import partial

import numpy as np
import pytest

import islr_py as islr
from tests.support import assert_matches, dataset, lines, r_results

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

R = r_results("coxph")
close = partial(assert_matches, rtol=1e-6, atol=1e-9)


@pytest.fixture(scope="module", params=R["fits"], ids=lambda r: f"{r['data']} {r['formula']}")
def r(request):
    return request.param


@pytest.fixture(scope="module")
def data(r):
    data = dataset(r["data"])
    return data.dropna(subset=data.columns.intersection(re.findall(r"[\w.]+", r["formula"])))


@pytest.fixture(scope="module")
def fit(r, data):
    return islr.coxph(r["formula"], data, **{k: r[k] for k in ("ties", "weights", "robust")})


@pytest.fixture(scope="module")
def new(data):
    return data.iloc[np.round(np.linspace(2, len(data), 5)).astype(int) - 1]


def body(text):
    """The printed lines after the call, without the one that we add."""
    after = str(text).partition("\n\n")[2].partition("\nNote:")[0]
    return [line for line in lines(after) if not line.startswith("Event: ")]


def test_estimates(r, fit):
    close(islr.coef(fit), r["coef"])
    close(islr.vcov(fit), r["vcov"])
    close(islr.confint(fit), r["confint"])
    close(islr.hazard_ratios(fit).iloc[:, 1:], np.exp(r["confint"]["values"]))
    tidied = islr.tidy(fit, conf_int=True, exponentiate=True)
    assert list(tidied) == ["term", *r["tidy"]]
    close(tidied.iloc[:, 1:], np.column_stack(list(r["tidy"].values())))
    figures = islr.glance(fit).iloc[0].copy()
    close(figures["statistic.wald"], r["wald"])
    figures["statistic.wald"] = round(figures["statistic.wald"], 2)  # As broom has it.
    close(figures, r["glance"])


def test_printing(r, fit):
    assert body(fit) == body(r["text"])
    assert body(islr.summary(fit)) == body(r["summary"])
    assert body(f"\n\n{islr.cox_zph(fit)}") == lines(r["zph_text"])


def test_concordance(r, fit, data):
    for name, rows in {"concordance": None, "new_concordance": data[::2]}.items():
        if name in r:
            found = islr.concordance(fit, rows)
            close([found.concordance, found.se, *np.atleast_2d(found.count).sum(axis=0)], r[name])


def test_residuals(r, fit):
    for kind, expected in r["residuals"].items():
        close(np.column_stack([islr.residuals(fit, kind)]), expected)


def test_proportional_hazards(r, fit):
    for transform, expected in r["zph"].items():
        close(islr.cox_zph(fit, transform).table, expected)
    test = islr.cox_zph(fit)
    close((test.y**2).mul(test.x, axis=0).sum(), r["zph_y"])


def test_predictions_for_the_rows_used(r, fit):
    close(islr.fitted(fit), r["fitted"])
    close(islr.predict(fit, type="expected"), r["expected"])


def test_predictions_for_new_rows(r, fit, new):
    for reference, expected in r.get("references", {}).items():
        close(islr.predict(fit, new, reference=reference, se_fit=True), expected)
    for kind, expected in r.get("predictions", {}).items():
        close(islr.predict(fit, new, type=kind, se_fit=True), expected)
    if "risk" in r:
        close(islr.predict(fit, new, type="risk"), r["risk"])


def test_baseline_hazard(r, fit):
    table = islr.basehaz(fit)[["hazard", "time"]]
    if "basehaz" in r:
        close(table.assign(zero=islr.basehaz(fit, centered=False).hazard), r["basehaz"])


def test_predicted_curves(r, fit, new):
    if "curves" in r:
        curves = islr.survfit(fit.without_training(), new[:2])
        names = "time", "n_risk", "n_event", "n_censor", "surv", "std_err", "lower", "upper"
        close(np.column_stack([getattr(curves, name) for name in names]), r["curves"])
        close(curves.medians().iloc[:, -3:], r["medians"])


def test_tests_of_terms(r, fit):
    if "vif" in r:
        close(islr.vif(fit)["VIF"], r["vif"])
    if "anova" in r:
        close(islr.anova(fit), r["anova"])
    if "drop1" in r:
        close(islr.drop1(fit, test="Chisq"), r["drop1"])
        close(islr.anova(fit, type=2), r["type2"])


def test_tables_of_several_models(capsys):
    data = dataset("BrainCancer").dropna()
    full = islr.coxph("Surv(time, status) ~ sex + diagnosis + loc + ki + gtv + stereo", data)
    small = full.update(". ~ diagnosis + ki")
    for table, name in [(islr.anova(small, full), "nested"), (islr.anova(full), "sequential")]:
        assert lines(table) == ["Event: status = 1", *lines(R[name].replace("is  ", "is "))]
    assert body(small.update(". ~ 1")) == body(R["null"])
    assert lines(islr.concordance(full))[1:] == body(R["concordance"])
    close(islr.add1(small, "~ . + gtv + loc", test="Chisq"), R["add1"])
    islr.step(full)
    assert lines(capsys.readouterr().out) == lines(R["step"])
