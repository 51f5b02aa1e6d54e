"""The report's Jinja templates and style sheets."""
