"""What principal components and clustering share."""
