"""A model on disk: `model.json` and `weights.safetensors`, with no pickle and no class paths."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from pileup.errors import PileupError
from pileup.nn.familiarity import Profile
from pileup.nn.model import Blueprint, Calibration, Model
from pileup.settings import Settings

FORMAT_VERSION = 1
_TRAINING_EVENTS = "training_events"


class Manifest(Settings):
    format_version: int
    blueprint: Blueprint
    calibration: Calibration
    profile: Profile | None
    provenance: dict[str, Any]


def require_known_version(version: object, newest: int, path: Path) -> None:
    if not isinstance(version, int):
        raise PileupError(f"{path} was not written by pileup: it has no format version.")
    if version > newest:
        raise PileupError(f"{path} has format version {version}, newer than this release reads. Upgrade pileup.")


def write_bundle(model: Model, folder: Path) -> None:
    parts = {name: getattr(model, name) for name in ("blueprint", "calibration", "profile", "provenance")}
    manifest = Manifest(format_version=FORMAT_VERSION, **parts)
    (folder / "model.json").write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    tensors = {name: tensor.cpu().contiguous() for name, tensor in model.network.state_dict().items()}
    (folder / "weights.safetensors").write_bytes(
        save(tensors | {_TRAINING_EVENTS: torch.tensor(model.training_events)})
    )


def read_bundle(folder: Path, device: torch.device) -> Model:
    path = folder / "model.json"
    try:
        values = json.loads(path.read_bytes())
        version = values.get("format_version") if isinstance(values, dict) else None
        require_known_version(version, FORMAT_VERSION, path)
        if values["blueprint"]["protection"]["photon_floor"] == 0.96:  # 0.1.0's default, which shrank real photons
            values["blueprint"]["protection"]["photon_floor"] = 1
        manifest = Manifest.parse(values, path)
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random stream
            network = manifest.blueprint.make_network()
        path = folder / "weights.safetensors"
        tensors = load(path.read_bytes())
        training_events = tensors.pop(_TRAINING_EVENTS).numpy()
        network.load_state_dict(tensors)
    except OSError as error:
        raise PileupError(f"{path}: {error.strerror}. A model is a folder that `pileup train` wrote.") from None
    except (ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise PileupError(f"{path} is damaged or belongs to another model. Copy the folder again.") from error
    network.to(device).eval()
    return Model(
        manifest.blueprint, network, manifest.calibration, manifest.profile, manifest.provenance, training_events
    )
