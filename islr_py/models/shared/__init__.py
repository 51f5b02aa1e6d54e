"""What several models share, and the interface does not need."""
