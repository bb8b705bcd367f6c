"""Experiments and grids, shipped as data."""
