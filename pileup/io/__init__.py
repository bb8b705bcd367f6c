"""ROOT and HDF5 files in, weights out."""
