"""Pileup mitigation with graph neural networks that adapt without target truth."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Public names load on first use, so that nobody pays for torch unless they need it.
_HOMES = {
    "Events": "events",
    "PileupError": "errors",
    "Weights": "events",
    "adapt": "api.adapt",
    "apply": "api.apply",
    "convert": "api.convert",
    "demo": "api.demo",
    "demo_file": "api.demo_files",
    "draw_event": "evaluation.display",
    "evaluate": "api.evaluate",
    "export": "api.export",
    "GraphDataset": "nn.dataset",
    "inspect": "api.inspect",
    "load": "api.load",
    "read": "api.read",
    "register_backbone": "api.register",
    "register_method": "api.register",
    "reproduce": "api.reproduce",
    "shift": "api.shift",
    "simulate": "api.simulate",
    "sweep": "api.sweep",
    "train": "api.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pileup' has no attribute {name!r}")
    return getattr(import_module(f"pileup.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
