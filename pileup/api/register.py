"""`pileup.register_method` and `pileup.register_backbone`."""

import pileup.adaptation.presets  # noqa: F401 (the built-in methods take their names first)
from pileup.training.registration import register_backbone, register_method

__all__ = ["register_backbone", "register_method"]
