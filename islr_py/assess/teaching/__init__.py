"""Explaining a fit's statistics, and simulating from it."""
