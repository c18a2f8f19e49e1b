"""Numba kernels for text: hash tables, tries, feature extraction and linear scores."""
