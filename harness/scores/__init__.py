"""Scores of a prediction, with and without truth. Every scorer in here is found by itself."""
