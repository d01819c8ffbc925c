"""Spaces, distances and algorithms. Arrays in, arrays out."""
