"""Scenes that are drawn from a seed, with exact truth."""
