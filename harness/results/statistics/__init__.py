"""Uncertainty and comparisons. The unit of evidence is always the image."""
