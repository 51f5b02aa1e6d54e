"""Sphinx settings for the manual: ``make docs``."""

project = "islr_py"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["guides/data"]
html_theme = "furo"
html_title = "islr_py"
html_show_copyright = False
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "alphabetical"
