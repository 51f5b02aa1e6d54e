"""Charts -> matplotlib figures."""
