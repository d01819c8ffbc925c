"""A model of classes as one Python file that needs only NumPy."""
