"""Skew and long tails, as far as they upset a test."""

import math
from dataclasses import replace

import numpy as np
import scipy

from islr_py.arrays import Floats
from islr_py.assess.checks.classical.remedies import finding_of, instead, sign_test
from islr_py.assess.checks.finding import Finding, Sizes, at_most_caution
from islr_py.inference.classical import data_charts
from islr_py.inference.classical.distribution_fit import MOST_FOR_SHAPIRO, shapiro
from islr_py.inference.classical.phrases import level_name
from islr_py.inference.classical.result import ClassicalTest
from islr_py.inference.classical.study import Study, is_constant
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.code import PythonCall
from islr_py.results.document import Name, Prose

# The skewness of a sample's mean. Cochran's rule for a t interval asks for under 0.2.
_SKEW_OF_MEAN = Sizes(0.3, 0.55)
# In a large sample, only a value that outweighs all the rest is a reason to give up the mean.
_MANY_VALUES, _ONE_VALUE_RULES = 100, Sizes(0.6, 0.8)
# How many times too often, or too seldom, a test rejects; or its statistic's variance is off.
TIMES_OFF = Sizes(1.5, 2)


def shape_of(values: Floats) -> tuple[float, float, float]:
    """Skewness, excess kurtosis, and the p-value of a test of normality."""
    if len(values) < 4 or is_constant(values):
        return 0.0, 0.0, 1.0
    z = (values - values.mean()) / values.std()
    p = shapiro(z)[1] if len(z) <= MOST_FOR_SHAPIRO else scipy.stats.jarque_bera(z).pvalue
    return float(scipy.stats.skew(z)), float(scipy.stats.kurtosis(z)), float(p)


def normality(test: ClassicalTest, study: Study) -> Finding:
    """What matters is the shape of each mean: skewness / √n, and kurtosis / n."""
    samples, graded = study.independent, []
    if study.group and "paired" in study.call.keywords:
        # All pairs of matched groups: each is held against the first.
        samples = [gaps[~np.isnan(gaps)] for gaps in np.subtract(samples[1:], samples[0])]
        labels = [f"{label} − {study.labels[0]}" for label in study.labels[1:]]
    else:
        labels = [level_name(study, label) for label in data_charts.sample_labels(study)]
    for sample, label in zip(samples, labels, strict=True):
        (skew, kurtosis, p), n = shape_of(sample), len(sample)
        size, p = max(abs(skew) / math.sqrt(n), kurtosis / n), p * len(samples)
        verdict = (_SKEW_OF_MEAN if n < _MANY_VALUES else _ONE_VALUE_RULES).grade(p, size)
        graded.append(
            (("ok", "caution", "problem").index(verdict), size, p, skew, label, verdict, n)
        )
    _, size, _, skew, label, verdict, n = max(graded)
    is_binary = len(np.unique(np.concatenate(samples))) == 2 and not study.is_paired
    question, shared = "ranks", ("alternative", "mu", "paired", "conf_level")
    # With no mu, and 0 outside the data, it is the interval that is wanted.
    is_estimate = len(np.unique(np.sign(samples[0]))) == 1
    if study.call.function != "t_test":
        remedy = None if "paired" in study.call.keywords else instead(study, "kruskal_test")
    elif is_binary:
        question, remedy = "", _of_two_values(study)
    elif len(samples) == 2 or (
        (study.is_paired or is_estimate) and "mu" not in study.call.keywords
    ):
        remedy = instead(study, "wilcox_test", *shared, conf_int=True)
    else:  # The signed rank test would take the skew for a shift.
        question, remedy = "signs", sign_test(study)
    name = Prose(Name(study.response), " in ", Name(label)) if study.group else Name(label)
    return finding_of(
        "normality",
        verdict,
        remedy,
        sample=name,
        n=n,
        skew=skew,
        is_skewed=abs(skew) / math.sqrt(n) > size / 2,
        is_binary=is_binary,
        is_normal=min(row[2] for row in graded) > 0.02,
        question=question if remedy else "",
        null=study.call.keywords.get("mu", 0),
    )


def _of_two_values(study: Study) -> PythonCall | None:
    """The exact test that the counts of the larger value call for."""
    low, high = np.unique(np.concatenate(study.samples))
    table = [[int((sample == value).sum()) for value in (high, low)] for sample in study.samples]
    mu, sided = (
        study.call.keywords.get("mu", 0),
        instead(study, "", "alternative").without("subset"),
    )
    if len(table) == 2:
        return None if mu else replace(sided, function="fisher_test", leading=[table])
    exact = replace(sided, function="binom_test", leading=table)
    return exact.with_arguments(p=(mu - low) / (high - low)) if low < mu < high else None


def normal_tails(test: ClassicalTest, study: Study) -> Finding:
    """The variance of log s² is 1 + kurtosis / 2 times what the test supposes."""
    n, (_, kurtosis, p) = (
        np.array([len(s) for s in study.samples]),
        np.transpose([shape_of(s) for s in study.samples]),
    )
    mean = float(n @ kurtosis / n.sum())
    verdict = TIMES_OFF.grade(p.min() * len(p), max(1 + mean / 2, 1 / max(1 + mean / 2, 0.01)))
    remedy = None if "ratio" in study.call.keywords else instead(study, "levene_test")
    if remedy and not study.group:
        remedy = replace(remedy, leading=[study.call.leading])
    return finding_of(
        "normal_tails", verdict if mean > 0 else at_most_caution(verdict), remedy, kurtosis=mean
    )


def centre(test: ClassicalTest, study: Study) -> Finding:
    """Levene's test about the mean rejects too often if the values are skewed."""
    skew, _, p = shape_of(data_charts.standardised(study))
    is_median = "center" not in study.call.keywords
    verdict = "ok" if is_median else Sizes(0.7, 1.5).grade(p, abs(skew))
    return finding_of(
        "centre", verdict, study.call.without("center"), skew=skew, is_median=is_median
    )


def symmetry(test: ClassicalTest, study: Study) -> Finding:
    """Miao, Gel and Gastwirth's (2006) comparison of the mean with the median."""
    values = study.values
    mean, median = float(values.mean()), float(np.median(values))
    size = np.divide(abs(mean - median), np.abs(values - median).mean() * math.sqrt(math.pi / 2))
    p = t_two_sided(size * math.sqrt(len(values) / (math.pi / 2 - 1)), math.inf)
    verdict = Sizes(0.15, math.inf).grade(p, size)
    # In a few steps of a scale, the median is too coarse to compare with the mean.
    if (values == median).mean() > 0.1 and len(values) > 10:
        verdict = Sizes(0.7, math.inf).grade(shape_of(values)[2], abs(shape_of(values)[0]))
    return finding_of(
        "symmetry",
        verdict,
        sign_test(study),
        mean=mean,
        median=median,
        null=study.call.keywords.get("mu", 0),
    )
