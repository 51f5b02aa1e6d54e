"""The data sets of An Introduction to Statistical Learning."""
