"""Fits to real data whose story is known, on which ``check`` is measured."""
