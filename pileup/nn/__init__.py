"""Networks, and the tensors that they read."""
