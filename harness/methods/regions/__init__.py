"""Clustering and region segmentation. Arrays in, arrays out."""

# So that it is listed first.
from harness.methods.regions import clustering as clustering
