"""The classical tests, as R has them. Each also declares what its report and checks need."""
