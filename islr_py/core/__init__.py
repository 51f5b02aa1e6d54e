"""What every model shares: Fit, Response, ModelInfo and the registry."""
