"""How work is run: tasks, shards, compiled kernels, atomic outputs and progress."""
