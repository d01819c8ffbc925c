"""Batch clustering of points, which edge operators and segmenters share."""
