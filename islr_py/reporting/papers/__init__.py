"""Tables that go into a paper as they are: one Grid of text, and a writer for each format."""

from islr_py.reporting.papers.models import modelsummary
from islr_py.reporting.papers.samples import table_one

__all__ = ["modelsummary", "table_one"]
