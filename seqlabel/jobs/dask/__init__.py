"""Distributed execution on a Dask cluster."""
