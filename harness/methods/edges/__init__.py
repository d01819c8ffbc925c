"""Edge operators and thinning. Arrays in, arrays out."""

# So that these are listed first.
from harness.methods.edges import operators as operators
