"""A few draws of the simulation in tests/benchmarks/check_rates.py, which gives the true rates."""

from collections import Counter

from tests.benchmarks.check_rates import CORRECT, DEFECTIVE, detections, false_alarms


def test_correct_models_seldom_have_a_problem():
    counts = Counter()
    for label in CORRECT:
        for n in (30, 200):
            counts += false_alarms(label, n, draws=2, seed=0)[0]
    # At a rate of 1.5%, more than 4 in 104 has a probability of 2%.
    assert counts["fits"] == 104
    assert counts["problem"] <= 4


def test_planted_defects_are_found_and_cleared():
    counts = sum((detections(label, 200, draws=1, seed=0)[0] for label in DEFECTIVE), Counter())
    assert counts["problem"] >= 0.9 * counts["fits"]
    assert counts["cleared"] >= 0.9 * counts["refitted"]
