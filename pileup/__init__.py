"""Pileup mitigation with graph neural networks that adapt without target truth."""

import lazy_loader

__version__ = "0.2.0"

# The public names stand in __init__.pyi, and load on first use, so that nobody pays for torch unless they need it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
