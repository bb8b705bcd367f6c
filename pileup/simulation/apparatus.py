"""A card made ready for simulation, with the `Detector` that it describes."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
from scipy.special import gammaincinv

from pileup.detector import Detector, tracker_reach
from pileup.errors import PileupError
from pileup.events import Events, Vertex
from pileup.simulation import programs
from pileup.simulation.cards import card_text, modules_of
from pileup.simulation.particle_flow import read_particle_flow
from pileup.simulation.settings import DEFAULT_ENERGY, Sample
from pileup.simulation.wiring import Wiring, assignments

_POISSON, _FIXED = 0, 2  # Delphes's codes for PileUpDistribution
_TEST_EVENTS, _TEST_PIONS, _TEST_ETA = 40, 300, 6.0
# The test beam has as many charged particles as this many inelastic collisions at 13 TeV, by the stock CMS card.
_TEST_COLLISIONS = 125


@dataclass(frozen=True)
class Apparatus:
    text: str
    wiring: Wiring
    vertexing: str
    detector: Detector = Detector()

    @classmethod
    def for_sample(cls, sample: Sample, energy: float) -> Self:
        text = card_text(sample.card)
        try:
            apparatus = cls(text, Wiring.of(modules_of(text)), sample.vertexing)
            detector = Detector() if sample.has_stock_detector else apparatus.measure()
        except PileupError as error:
            raise PileupError(f"The card {sample.card} is unsuitable. {error}") from None
        # In coarse steps, so that samples from 13 to 14 TeV have one detector and can be joined.
        growth = round((energy / DEFAULT_ENERGY) ** 0.3, 1)
        tracks = round(detector.tracks_per_collision * growth, 1)
        return replace(apparatus, detector=detector.model_copy(update={"tracks_per_collision": tracks}))

    def card(self, seed: int, pileup: tuple[int, int], poisson: bool, more: str = "") -> str:
        """The text for one run of Delphes, which finds pool.pileup in its folder."""
        run: dict[str, list[object]] = {
            "RandomSeed": [seed],
            "Collisions": [pileup[0]],
            "ExtraCollisions": [pileup[1] - pileup[0]],
            "Distribution": [_POISSON if poisson else _FIXED],
        }
        recipes = programs.recipe_text("detector.tcl", *(["vertexing.tcl"] * (self.vertexing != "ideal")))
        return f"{self.text}\n{assignments(run | self.wiring.variables())}{recipes}\n{more}\nadd ExecutionPath Output\n"

    def read(self, path: Path, stop: int) -> Events:
        kinds = [each.kind for each in self.wiring.neutrals]
        return read_particle_flow(path, stop, kinds, self.vertexing, self.detector)

    def measure(self) -> Detector:
        """From the card's geometry and its tracks in a fixed test beam, so that all its samples agree."""
        with TemporaryDirectory(prefix="pileup-") as name:
            folder = Path(name)
            (folder / "pool.pileup").write_bytes(bytes(8))  # an index of no collisions
            (folder / "beam.hepmc").write_text(_test_beam(), encoding="utf-8")
            programs.run_card(folder, "DelphesHepMC3", self.card(1, (0, 0), False), programs.OUTPUT, "beam.hepmc")
            events = self.read(folder / programs.OUTPUT, _TEST_EVENTS)
        if (reach := tracker_reach(events.eta[~events.neutral & (events.pt > 0)])) is None:
            raise PileupError("It finds hardly any track. Check its tracking efficiencies.")
        events = replace(events, detector=Detector(tracker_eta=reach))
        eta = events.eta[events.central & (events.vertex == Vertex.LC)]
        associated = float(np.sum(1 / (1 + (eta / 4) ** 4)))  # unlike the beam, pileup thins out with |η|
        propagator = self.wiring.propagator
        values = {
            "tracker_eta": reach,
            "field": abs(float(propagator.first("Bz", "0"))),
            "calorimeter_radius": propagator.first("Radius", "1"),
            "calorimeter_half_length": propagator.first("HalfLength", "3"),
            "tracks_per_collision": associated / _TEST_COLLISIONS,
        }
        return Detector.parse(values, "detector")


def _test_beam() -> str:
    """HepMC3 events of pions that spread evenly in η and φ, with about the spectrum of pileup."""
    number = np.arange(1, _TEST_EVENTS * _TEST_PIONS + 1)
    along, around, quantile = number * np.sqrt([[2], [3], [5]]) % 1
    pt, eta, phi = 0.25 * gammaincinv(2, quantile), _TEST_ETA * (2 * along - 1), 2 * np.pi * around
    momenta = np.stack([pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta), np.hypot(pt * np.cosh(eta), 0.14)], 1)
    lines = ["HepMC::Version 3.02.00", "HepMC::Asciiv3-START_EVENT_LISTING"]
    for event, pions in enumerate(momenta.reshape(_TEST_EVENTS, _TEST_PIONS, 4).tolist()):
        lines += [f"E {event} 0 {_TEST_PIONS}", "U GEV MM"]
        lines += [f"P {i} 0 {211 * (-1) ** i} {' '.join(map(str, each))} 0.14 1" for i, each in enumerate(pions, 1)]
    return "\n".join([*lines, ""])
