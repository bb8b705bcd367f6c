"""Labelled events from Pythia 8 and Delphes."""
