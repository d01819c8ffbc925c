"""One module for each command. Each is also a plain Python function."""
