"""Particle-flow types and their PDG codes."""

from enum import IntEnum
from typing import Any


class Kind(IntEnum):
    """Particle-flow type."""

    NEUTRAL_HADRON = 0
    ELECTRON = 1
    MUON = 2
    PHOTON = 3
    CHARGED_HADRON = 4


CODES = (130, -11, -13, 22, 211)  # by Kind; of the positive particle, if it is charged
MASSES = (0.0, 0.000511, 0.10566, 0.0, 0.13957)  # by Kind, in GeV
INVISIBLE = (12, 14, 16, 1000022, 1000039)  # neutrinos, and the lightest supersymmetric particles


def kind_of(code: Any, charged: Any) -> Any:
    """The Kind of each PDG code, as integers. Operators alone, so that it serves numpy, torch and ONNX."""
    code = abs(code)
    photon = ~charged & ((code == 22) | (code == 2))  # 2 is CMS's forward electromagnetic deposit
    electron, muon = charged & (code == 11), charged & (code == 13)
    hadron = charged & ~(electron | muon)
    lepton_kind = electron * Kind.ELECTRON.value + muon * Kind.MUON.value
    return lepton_kind + photon * Kind.PHOTON.value + hadron * Kind.CHARGED_HADRON.value
