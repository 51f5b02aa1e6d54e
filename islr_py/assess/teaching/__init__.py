"""Explaining a fit's statistics, and simulating from it."""

from islr_py.assess.teaching.explanation import explain
from islr_py.assess.teaching.syllabus import lessons_by_part as lessons_by_part

__all__ = ["explain"]
