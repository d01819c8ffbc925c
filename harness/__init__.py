"""Find which colour space, distance and algorithm see the edges and regions in images."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so the command starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
