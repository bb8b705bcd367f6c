"""Checked by mypy, not run: users' type checkers see the public functions' real types."""

from pathlib import Path
from typing import assert_type

import pileup
from pileup.model.model import Model

events = assert_type(pileup.read("sim.root"), pileup.Events)
model = assert_type(pileup.train(events), Model)
assert_type(pileup.load("puppi")(events), pileup.Weights)
assert_type(pileup.convert(events, "sim.h5"), Path)
pileup.load("default", device=0)  # type: ignore[arg-type]
