"""From a file's bytes to its numbers, with the library that is made for each format."""
