"""The adaptation methods, one a file, each with its settings."""
