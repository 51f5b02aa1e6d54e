"""The ``islr`` command."""
