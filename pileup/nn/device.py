"""Choosing where networks run."""

import re

import torch

from pileup.errors import PileupError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise PileupError(f"Unknown device {name!r}. Choose auto, cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise PileupError(f"Device {name!r} is not available: torch sees {torch.cuda.device_count()} GPUs.")
    return device
