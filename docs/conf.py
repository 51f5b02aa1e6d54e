"""Sphinx settings for the manual: ``make docs``."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "labs"))

project = "islr_py"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "lab_figures"]
exclude_patterns = ["guides/data"]
html_theme = "furo"
html_title = "islr_py"
html_show_copyright = False
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "alphabetical"
