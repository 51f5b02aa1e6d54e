"""The numbers printed in two guides are R's. The doctests hold that they are ours too."""

import pytest

from tests.support import GUIDES, r_results

R = r_results("study_guides")


def page(name):
    return " ".join((GUIDES / f"{name}.md").read_text(encoding="utf-8").split())


def test_the_observational_study():
    text = page("observational-study")
    (crude, *crude_limits), (adjusted, *limits) = R["quitting"]
    assert f"Yes {crude:.3f} {adjusted:.3f}" in text
    assert "[{:.3f}, {:.3f}] [{:.3f}, {:.3f}]".format(*crude_limits, *limits) in text
    assert "{:.1f} kg more (95% CI {:.1f} to {:.1f})".format(adjusted, *limits) in text
    for level, (mean, low, high) in zip(["No", "Yes"], R["means"], strict=True):
        assert f"{level} {mean:.2f} " in text
        assert f" {low:.2f} {high:.2f} " in text
    smd = dict(zip(R["nhefs_smd"]["index"], R["nhefs_smd"]["values"], strict=True))
    assert f"(12.5) {smd['age']:.2f} sex, n (%) {smd['sex']:.2f}" in text


@pytest.mark.parametrize("arm", [0, 1])
def test_the_clinical_hazard_ratios(arm):
    text, found = page("clinical-outcome"), R["hazard_ratios"][arm::2]
    ratios = " ".join(f"{ratio:.3f}" for ratio, _, _ in found)
    limits = " ".join(f"[{low:.3f}, {high:.3f}]" for _, low, high in found)
    assert f"{ratios} {limits}" in text
    assert "Observations {} {} {}".format(*R["patients"]) in text


def test_the_clinical_survival():
    text = page("clinical-outcome")
    for _, survival, low, high in R["survival"]:
        assert f" {survival:.3f} " in text
        assert f" {low:.3f} {high:.3f} " in text
    assert f"log-rank test, p = {R['log_rank_p']:.3f}" in text
