"""Branch maps, simulation recipes and the demo sample, shipped as data."""
