"""Colour spaces and colour distances. Arrays in, arrays out."""

from harness.methods.colour import spaces as spaces  # So that rgb is listed first.
