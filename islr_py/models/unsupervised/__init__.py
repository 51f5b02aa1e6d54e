"""Principal components and clustering."""

__all__: list[str] = []
