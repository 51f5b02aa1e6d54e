"""A root that stops where R's ``uniroot`` stops."""

import math
import sys
from collections.abc import Callable

UNIROOT_TOLERANCE = sys.float_info.epsilon**0.25


def uniroot(f: Callable[[float], float], a: float, b: float, tolerance: float) -> float:
    """A zero of f between a and b, by Brent's method (1973).

    R prints more digits of a root than its tolerance settles, so they depend on each step.
    SciPy's ``brentq`` compares a step with the one before last, where R uses the last.
    """
    fa, fb = f(a), f(b)
    c, fc = a, fa
    while True:
        last = abs(b - a)
        if abs(fc) < abs(fb):
            a, b, c, fa, fb, fc = b, c, b, fb, fc, fb
        least, step = 2 * sys.float_info.epsilon * abs(b) + tolerance / 2, (c - b) / 2
        if abs(step) <= least or fb == 0:
            return b
        if last >= least and abs(fa) > abs(fb):
            trial = (b - a) * fb / (fa - fb)
            if a != c:  # Inverse quadratic interpolation, in place of the secant.
                bend = (c - b) / (fc - fb) - (b - a) / (fb - fa)
                trial = trial + fa * fb * bend / (fc - fa) if fc != fa else math.inf
            if abs(trial) < min(1.5 * abs(step) - least / 2, last / 2) and trial * step >= 0:
                step = trial
        a, fa = b, fb
        b += step if abs(step) >= least else math.copysign(least, c - b)
        fb = f(b)
        if fb * fc > 0:
            c, fc = a, fa
