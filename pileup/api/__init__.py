"""One module for each public function; the command line calls nothing else."""
