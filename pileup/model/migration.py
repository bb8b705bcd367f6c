"""Format 1 as today's data. configs/networks/format_1.yaml holds what those files left to the code."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from pileup.model.digests import tensor_digest
from pileup.settings import merged, read_shipped

OLD_PHOTON_FLOOR = 0.96  # that release's default, which shrank real photons


def bundle(
    values: dict[str, Any], tensors: dict[str, Tensor], stored: bytes
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    if stored.endswith(bytes(32)):  # there was no digest, but no trained network ends in zeros
        raise ValueError("the tail is zeroed")
    fixed, old, provenance = read_shipped("networks/format_1"), values["blueprint"], values["provenance"]
    blueprint = merged(fixed["blueprint"], old)
    if old["protection"]["photon_floor"] == OLD_PHOTON_FLOOR:
        blueprint["protection"]["photon_floor"] = 1
    if old["model"] == "pileupnet":
        network = {key: old["network"][key] for key in ("widths", "dropout")} | fixed["pileupnet"]
        cuts = {key: old["graph"][key] for key in ("max_eta", "min_pt")}
        blueprint = merged(blueprint, {"heads.weight.logit": "share"}) | {
            "network": network,
            "graph": cuts,
            "features": None,
        }
        tensors = renamed(tensors)
    calibration = values["calibration"] | {key: provenance[key] for key in ("balanced", "census")}
    return values | {
        "blueprint": blueprint,
        "calibration": calibration,
        "weights_digest": tensor_digest(tensors),
    }, tensors


def renamed(tensors: Mapping[str, Tensor], prefix: str = "") -> dict[str, Tensor]:
    """A PileupNet's tensors, whose names follow `prefix`, under today's names."""
    starts = {prefix + old: prefix + new for old, new in read_shipped("networks/format_1")["pileupnet_tensors"].items()}

    def rename(name: str) -> str:
        return next((new + name.removeprefix(old) for old, new in starts.items() if name.startswith(old)), name)

    return {rename(name): tensor for name, tensor in tensors.items()}
