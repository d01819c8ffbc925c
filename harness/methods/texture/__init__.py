"""Texture features, and the segmenters that use them. Arrays in, arrays out."""
