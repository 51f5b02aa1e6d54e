"""What a model with coefficients says about its predictors, in sentences."""
