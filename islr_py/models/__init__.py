"""One file for each method, grouped by family. Each returns a Fit."""
