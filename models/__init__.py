"""Pretrained bundles, shipped as data."""
