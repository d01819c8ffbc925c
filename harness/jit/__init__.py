"""Compiling kernels: numba's options and cache, buffers, and function pointers."""
