"""What linear and quadratic discriminant analysis share."""
