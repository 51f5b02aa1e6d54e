"""What smoothing splines and loess share."""
