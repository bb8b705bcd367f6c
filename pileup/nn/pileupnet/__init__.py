"""The default network."""
