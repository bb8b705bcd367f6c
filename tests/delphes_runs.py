"""Short runs of the real Pythia and Delphes, on the pool of the fixture `reference`."""

import shutil

import pytest

from pileup.detector import Detector
from pileup.simulation.apparatus import Apparatus
from pileup.simulation.blocks import Block, run_detector
from pileup.simulation.cards import card_text, modules_of
from pileup.simulation.processes import Process
from pileup.simulation.settings import Sample
from pileup.simulation.wiring import Wiring

SETTINGS = {"process": "gg", "pileup": 20, "events": 6, "seed": 1, "pool": "train", "pool_size": 200}
needs_delphes = pytest.mark.skipif(not shutil.which("DelphesPythia8"), reason="DelphesPythia8 is not on PATH")


def _block(reference, changes):
    sample = Sample.parse(SETTINGS | changes)
    text, (pool,) = card_text(sample.card), reference.parent.glob("cache/*.pileup")
    apparatus = Apparatus(text, Wiring.of(modules_of(text)), sample.vertexing, Detector())
    return Block(sample, 0, Process.for_sample(sample), apparatus, pool)


def detector_output(reference, folder, more_card="", **changes):
    return run_detector(_block(reference, changes), folder, more_card)


def simulated(reference, folder, more_card="", **changes):
    block = _block(reference, changes)
    return block.apparatus.read(run_detector(block, folder, more_card), block.process.events)
