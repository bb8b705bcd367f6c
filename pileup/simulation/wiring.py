"""Where a card merges pileup and where its particle flow comes out."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from pileup.errors import PileupError
from pileup.pdg import Kind
from pileup.simulation.cards import Module

_ADVICE = "Use a pileup card, such as CMS_PileUp, ATLAS_PileUp or CMS_PhaseII_200PU_v04, or extend one."
_KEEP_THEIR_TOWER = ("Efficiency", "EnergyScale", "EnergySmearing", "MomentumSmearing", "AngularSmearing", "Cloner")


class Neutrals(NamedTuple):
    array: str
    calorimeter: str
    layer: int  # of a Calorimeter, which has two; -1 for a SimpleCalorimeter
    kind: Kind


@dataclass(frozen=True)
class Wiring:
    path: list[str]
    bypassed: list[Module]
    merger: Module
    propagator: Module
    tracks: str
    neutrals: list[Neutrals]

    @classmethod
    def of(cls, modules: list[Module]) -> Self:
        merger = _first(modules, "PileUpMerger", "adds no pileup")
        propagator = _first(modules, "ParticlePropagator", "has no magnetic field")
        subtractor = _first(modules, "TrackPileUpSubtractor", "gives tracks no vertex")
        tracks, *kept = subtractor.parameters.get("InputArray", [""])[:2]
        either = {tracks, *(f"{subtractor.name}/{name}" for name in kept)}
        lists = (module.parameters.get("InputArray", []) for module in modules if module.type == "Merger")
        flow = next((arrays for arrays in lists if either & set(arrays) and set(arrays) - either), None)
        if flow is None:
            raise PileupError(f"It has no particle flow: no Merger joins {tracks} with neutrals. {_ADVICE}")
        by_name = {module.name: module for module in modules}
        neutrals = [_traced(array, by_name) for array in flow if array not in either]
        names = [module.name for module in modules]
        last = max(names.index(name) for name in [subtractor.name, *(each.array.split("/")[0] for each in neutrals)])
        bypassed = [module for module in modules[:last] if _spoils_tracks(module)]
        path = [module.name for module in modules[: last + 1] if module not in bypassed]
        return cls(path, bypassed, merger, propagator, tracks, neutrals)

    def variables(self) -> dict[str, list[object]]:
        """What detector.tcl needs to know."""
        return {
            "Path": [*self.path],
            "Merger": [self.merger.name],
            "Merged": [self.merger.output("ParticleOutputArray", "stableParticles")],
            "Vertices": [self.merger.output("VertexOutputArray", "vertices")],
            "Bypassed": [
                array
                for each in self.bypassed
                for array in (each.output("OutputArray", "stableParticles"), each.first("InputArray"))
            ],
            "Tracks": [self.tracks],
            "Neutrals": [word for each in self.neutrals for word in each[:3]],
        }


def assignments(variables: dict[str, list[object]]) -> str:
    """Tcl that sets each variable to a list of words, which stay text whatever they hold."""
    words = ([re.sub(r"[^\w./-]", r"\\\g<0>", str(word)) for word in each] for each in variables.values())
    return "".join(f"set {name} [list {' '.join(each)}]\n" for name, each in zip(variables, words, strict=True))


def _first(modules: list[Module], type_: str, fault: str) -> Module:
    for module in modules:
        if module.type == type_:
            return module
    raise PileupError(f"It {fault}: it runs no {type_}. {_ADVICE}")


def _spoils_tracks(module: Module) -> bool:
    """Particle flow reads a momentum error of 0 as unknown. In ATLAS's card, a third of the tracks then get pT 0."""
    formula = "".join(module.parameters.get("PResolutionFormula", []))
    return module.type == "TrackSmearing" and re.fullmatch(r"0[.0]*", formula) is not None


def _traced(array: str, modules: dict[str, Module]) -> Neutrals:
    """Follows neutrals back to the calorimeter that made them."""
    origin, unvisited = array, dict(modules)
    while (module := unvisited.pop(origin.split("/")[0], None)) and module.type in _KEEP_THEIR_TOWER:
        origin = module.first("InputArray")
    if (
        module
        and module.type == "SimpleCalorimeter"
        and origin == module.output("EFlowTowerOutputArray", "eflowTowers")
    ):
        is_ecal = module.first("IsEcal", "false").lower() in ("1", "true", "yes", "on")
        return Neutrals(array, module.name, -1, Kind.PHOTON if is_ecal else Kind.NEUTRAL_HADRON)
    if module and module.type == "Calorimeter":
        if origin == module.output("EFlowPhotonOutputArray", "eflowPhotons"):
            return Neutrals(array, module.name, 0, Kind.PHOTON)
        if origin == module.output("EFlowNeutralHadronOutputArray", "eflowNeutralHadrons"):
            return Neutrals(array, module.name, 1, Kind.NEUTRAL_HADRON)
    raise PileupError(
        f"Its particle flow holds {array}, whose truth is unknown: these are not the particle-flow neutrals of a "
        f"SimpleCalorimeter or a Calorimeter. {_ADVICE}"
    )
