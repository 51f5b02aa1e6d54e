"""Linear regression, and the core that it shares with generalised linear models."""
