"""What works on any Fit: resampling, error rates, checks and explanations."""
