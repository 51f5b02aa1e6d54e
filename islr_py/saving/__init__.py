"""The `.islr` file: its container, the kinds of fact in it, and the parts that all fits share."""
