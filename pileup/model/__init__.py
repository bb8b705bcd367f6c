"""A trained model: its blueprint, its one path from particles to weights, and its files."""
