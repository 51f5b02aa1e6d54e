"""Checks of a model's assumptions, each with a verdict and a remedy."""
