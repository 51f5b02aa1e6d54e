"""How often ``check`` cries wolf, and how often it finds and repairs a planted defect.

python -m tests.benchmarks.check_rates                # the figures in docs/check-accuracy.md
python -m tests.benchmarks.check_rates correct --n 30 --draws 500 --only binomial
"""

import argparse
import zlib
from collections import Counter
from functools import partial

import numpy as np

import islr_py
from islr_py import DataError, check
from islr_py.core.fit import Fit
from islr_py.errors import quietly
from tests.benchmarks import check_exercises, check_mixed, check_scenarios, check_survival

CORRECT = check_scenarios.CORRECT | check_exercises.CORRECT | check_survival.CORRECT
DEFECTIVE = check_scenarios.DEFECTIVE | check_exercises.DEFECTIVE | check_survival.DEFECTIVE
# Data sets for each kind of correct model, by their number of rows.
_CORRECT_DRAWS = {30: 150, 200: 150, 5_000: 40, 100_000: 10}
_DEFECTIVE_DRAWS = {200: 50}
# By their number of groups.
_MIXED_DRAWS = dict.fromkeys([5, 10, 30, 100], 40)
_FLAGGED = ("caution", "problem")


def run_remedy(remedy, fit, data):
    """Run a remedy as a user would, after ``from islr_py import *``."""
    names = {name: getattr(islr_py, name) for name in islr_py.__all__}
    with quietly():
        return eval(remedy, {**names, "fit": fit, "data": data})


def drawn(label, make, n, seed, number):
    """One fit and its data. Each has its own stream, so that it can be looked at alone."""
    rng = np.random.default_rng([seed, n, zlib.crc32(label.encode()), number])
    for _ in range(10):
        try:
            with quietly():
                return make(rng, n)
        except DataError:
            continue  # A small sample may hold only one class or level.
    raise AssertionError(f"{label} cannot be fitted to {n} rows.")


def false_alarms(label, n, draws, seed, makers=CORRECT):
    """Counts of correct fits, of those with any problem, and of those with any caution."""
    counts, sources = Counter(fits=draws), Counter()
    for number in range(draws):
        fit, data = drawn(label, makers[label], n, seed, number)
        # Half of the fits vouch for their order, which lets correlation be a problem.
        verdicts = check(fit, np.arange(len(data)) if number % 2 else None).table.verdict
        counts.update(set(verdicts))
        sources.update(verdicts.index[verdicts == "problem"])
    return counts, sources


def detections(label, n, draws, seed, makers=DEFECTIVE):
    """Counts of the right check's verdicts, of its remedies' success, and of other problems."""
    name, make = makers[label]
    counts, sources = Counter(fits=draws), Counter()
    for number in range(draws):
        fit, data = drawn(label, make, n, seed, number)
        table = check(fit, "t" if "t" in data else None).table
        verdict, others = table.verdict[name], table.index[table.verdict == "problem"]
        others = others[others != name]
        counts.update({verdict: 1, "other": int(len(others) > 0)})
        sources.update(others)
        if verdict in _FLAGGED:
            remedied = run_remedy(table.remedy[name], fit, data)
            # A robust fit resists unusual rows, and is not checked for them.
            if isinstance(remedied, Fit) and (
                remedied.can("mixed") or remedied.can("least_squares") == fit.can("least_squares")
            ):
                after = check(remedied).table.verdict.get(name)
                counts.update(refitted=1, cleared=int(after not in _FLAGGED))
    return counts, sources


def _row(label, counts, shares, sources):
    cells = [f"{counts[part] / counts[of]:.1%}" if counts[of] else "" for part, of in shares]
    blamed = ", ".join(f"{name} {n}" for name, n in sources.most_common(4))
    line = f"{label:<30}{counts['fits']:>6}{''.join(f'{cell:>10}' for cell in cells)}  {blamed}"
    print(line, flush=True)


def _table(heading, measure, labels, shares, n, draws, seed):
    titles = "".join(f"{part:>10}" for part, _ in shares)
    print(f"\n{f'{heading}, n = {n:,}':<30}{'fits':>6}{titles}  stray problems")
    totals = Counter()
    for label in labels:
        counts, sources = measure(label, n, draws, seed)
        totals += counts
        _row(label, counts, shares, sources)
    _row("all", totals, shares, Counter())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "models", nargs="?", choices=["correct", "defective", "mixed", "mixed-defective"]
    )
    parser.add_argument(
        "--n", type=int, nargs="+", help="rows in each data set, or groups if mixed"
    )
    parser.add_argument("--draws", type=int, help="data sets for each line")
    parser.add_argument("--seed", type=int, default=2024)
    parser.add_argument("--only", nargs="+", help="some of the lines, by name")
    parser.add_argument("--cox", action="store_true", help="only the Cox models")
    options = parser.parse_args()
    verdicts = [("problem", "fits"), ("caution", "fits")]
    repairs = [*verdicts, ("cleared", "refitted"), ("other", "fits")]
    for models, measure, makers, shares, plan in (
        ("correct", false_alarms, CORRECT, verdicts, _CORRECT_DRAWS),
        ("defective", detections, DEFECTIVE, repairs, _DEFECTIVE_DRAWS),
        (
            "mixed",
            partial(false_alarms, makers=check_mixed.CORRECT),
            check_mixed.CORRECT,
            verdicts,
            _MIXED_DRAWS,
        ),
        (
            "mixed-defective",
            partial(detections, makers=check_mixed.DEFECTIVE),
            check_mixed.DEFECTIVE,
            repairs,
            {30: 20},
        ),
    ):
        labels = [label for label in makers if label in (options.only or makers)]
        for n in options.n or plan if options.models in (None, models) else ():
            draws = options.draws or plan.get(n, 50)
            for is_cox in (False, True)[options.cox :]:
                if part := [label for label in labels if label.startswith("cox") == is_cox]:
                    _table(models.capitalize(), measure, part, shares, n, draws, options.seed)


if __name__ == "__main__":
    main()
