"""Best subsets and stepwise selection."""

__all__: list[str] = []
