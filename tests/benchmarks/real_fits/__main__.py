"""How often ``check`` handles a real fit as a statistician would. R must be installed."""

import argparse
from collections import Counter

from islr_py import check
from islr_py.core.fit import Fit
from islr_py.errors import quietly
from tests.benchmarks.real_fits.advice import ALWAYS_HARMFUL, follow
from tests.benchmarks.real_fits.cases import load_cases

_STEPS = 3


def grade(case, verdicts, advice, kinds):
    """Whether the fit was handled rightly, the advice harmful, and a sound fit called a problem."""
    is_harmful = bool(kinds & {*ALWAYS_HARMFUL, *case.harmful})
    is_false_alarm = case.sound and "problem" in verdicts.values()
    is_found = case.sound or any(verdicts.get(name) in case.verdicts for name in case.flagged)
    accepted = [entry.partition(" ") for entry in (*case.accepted, *["none"] * case.sound)]
    is_accepted = any(kind in kinds and word in (advice or "") for kind, _, word in accepted)
    is_right = is_found and is_accepted and not is_harmful and not is_false_alarm
    return Counter(right=+is_right, harmful=+is_harmful, false_alarm=+is_false_alarm)


def _step(case, fit):
    """Check a fit and follow the advice: the lines to print, the grade, and the advice's result."""
    with quietly():
        checks = check(fit, case.order)
        kinds, result = follow(checks.advice, fit, case.data)
    verdicts = checks.table.verdict.to_dict()
    flags = [f"{name} ({v})" for name, v in verdicts.items() if v in ("caution", "problem")]
    lines = [", ".join(flags)] * bool(flags)
    lines += [f"{checks.advice}  [{', '.join(sorted(kinds))}]"] * bool(checks.advice)
    lines += [repr(result)] * ("fails" in kinds)
    return lines, grade(case, verdicts, checks.advice, kinds), result


def _run(case, is_verbose):
    lines, marks, result = _step(case, case.fit)
    if not marks["right"]:
        wanted = " or ".join(case.flagged) or "no problem"
        lines.append(f"wanted {wanted}; {' or '.join(case.accepted) or 'no advice'}. {case.story}")
    for _ in range(_STEPS if is_verbose else 0):
        if isinstance(result, Fit):
            later, _, result = _step(case, result)
            lines += [f"then: {line}" for line in later or ["nothing flagged"]]
    word = "right" if marks["right"] else "HARMFUL" if marks["harmful"] else "WRONG"
    print(f"{word:<8}{case.name}: {case.call}", *lines, sep="\n" + " " * 10, flush=True)
    return marks


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.real_fits", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the names")
    parser.add_argument("--held-out", action="store_true", help="for the final measurement only")
    parser.add_argument("--verbose", action="store_true", help="follow the advice three times")
    given = parser.parse_args()
    cases = load_cases(given.pattern, held_out=given.held_out)
    totals = sum((_run(case, given.verbose) for case in cases), Counter())
    print(f"\nHandled rightly: {totals['right']} of {len(cases)}")
    print(f"Harmful advice: {totals['harmful']}")
    print(f"Problems on sound fits: {totals['false_alarm']} of {sum(c.sound for c in cases)}")


if __name__ == "__main__":
    main()
