"""Correct digits on NIST's linear regression files, beside R's.

Usage: python tests/benchmarks/nist.py FOLDER, where FOLDER holds the eleven .dat files of NIST's
Statistical Reference Datasets for linear regression. Needs Rscript.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from islr_py import lm, summary
from islr_py.errors import quietly

HEADING = "Correct digits on NIST's files"
HEADERS = ["File", "Our estimates", "R's", "Our standard errors", "R's"]
HEADER_LINES = 60
CERTIFIED_DIGITS = 15
R_FIT = """
arguments <- commandArgs(TRUE)
data <- read.table(arguments[1], skip = 60)
fit <- lm(as.formula(arguments[2]), data)
cat(sprintf("%.17g", rbind(coef(fit), suppressWarnings(sqrt(diag(vcov(fit)))))))
"""


def correct_digits(actual, certified):
    """The worst log relative error in each column; absolute error where the value is zero."""
    errors = np.abs(actual - certified) / np.where(certified == 0, 1, np.abs(certified))
    return -np.log10(np.nan_to_num(errors, nan=1).clip(10.0**-CERTIFIED_DIGITS, 1).max(axis=0)) + 0


def compare(path):
    header = path.read_text(encoding="ascii").splitlines()[:HEADER_LINES]
    certified = np.array([x.split()[1:3] for x in header if re.match(r"\s*B\d+ ", x)], dtype=float)
    data = pd.DataFrame(np.loadtxt(path, skiprows=HEADER_LINES)).rename(
        columns=lambda k: f"V{k + 1}"
    )
    formula = f"V1 ~ poly(V2, {len(certified) - 1}, raw = TRUE)"
    if data.shape[1] > 2 or len(certified) == 1:
        formula = "V1 ~ ." if len(certified) > 1 else "V1 ~ 0 + ."
    with quietly():
        ours = summary(lm(formula, data)).coefficients.to_numpy()[:, :2]
    printed = subprocess.check_output(["Rscript", "-e", R_FIT, path, formula], text=True)
    theirs = np.array(printed.replace("NA", "nan").split(), dtype=float).reshape(-1, 2)
    return np.column_stack([correct_digits(x, certified) for x in (ours, theirs)]).ravel()


def rows(folder):
    paths = sorted(folder.glob("*.dat"))
    return [[path.stem, *(f"{digits:.1f}" for digits in compare(path))] for path in paths]


if __name__ == "__main__":
    print(pd.DataFrame(rows(Path(sys.argv[1])), columns=HEADERS).to_string(index=False))
