"""Arrays only: least squares, IRLS, splines and R's random stream."""
