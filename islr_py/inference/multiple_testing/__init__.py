"""A t test of every column, with the family-wise error rate and the false discovery rate."""

from islr_py.core.result import Views
from islr_py.inference.multiple_testing.column_tests import MultipleTests, multiple_t_tests
from islr_py.inference.multiple_testing.report import describe, histogram, ordered, text

__all__ = ["multiple_t_tests"]

MultipleTests.views = Views(text, None, {"ordered": ordered, "histogram": histogram}, describe)
