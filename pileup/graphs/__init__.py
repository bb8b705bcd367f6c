"""Neighbour search on the η–φ cylinder, particle graphs and their features."""
