"""Sphinx settings for the manual: ``make docs``."""

import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parent), str(Path(__file__).parent / "labs")]

project = "islr_py"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "api_topics",
    "lab_figures",
]
exclude_patterns = ["guides/data"]
html_theme = "furo"
html_title = "islr_py"
html_show_copyright = False
# Curled quotation marks would spoil a formula that is copied from a function's help.
smartquotes = False
myst_heading_anchors = 3
autodoc_typehints = "none"
autosummary_generate = False
add_module_names = False
toc_object_entries_show_parents = "hide"
# Otherwise a line for several arguments, as "formula, data", is repeated for each of them.
napoleon_use_param = False
napoleon_use_rtype = False
