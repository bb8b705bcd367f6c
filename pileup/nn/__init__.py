"""Networks, and the bundle that they are saved in."""
