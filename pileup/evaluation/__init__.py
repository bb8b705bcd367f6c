"""Figures of merit, then the plots and the report drawn from them."""
