"""The reports of the classical tests."""
