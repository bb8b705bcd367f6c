"""A model on disk: `model.json` and `weights.safetensors`, with no pickle and no class paths."""

import json
from pathlib import Path
from typing import Any, cast

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from pileup.errors import PileupError
from pileup.model import migration
from pileup.model.blueprint import Blueprint
from pileup.model.calibration import Calibration
from pileup.model.digests import tensor_digest
from pileup.model.model import Model
from pileup.model.profile import Profile
from pileup.settings import Settings
from pileup.weighter import Provenance

FORMAT_VERSION = 2
_TRAINING_EVENTS = "training_events"


class Manifest(Settings):
    format_version: int
    weights_digest: str
    blueprint: Blueprint
    calibration: Calibration
    profile: Profile | None
    provenance: dict[str, Any]


def require_known_version(version: object, newest: int, path: object) -> None:
    if not isinstance(version, int):
        raise PileupError(f"{path} was not written by pileup: it has no format version.")
    if version > newest:
        raise PileupError(f"{path} has format version {version}, newer than this release reads. Upgrade pileup.")


def write_bundle(model: Model, folder: Path) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in model.network.state_dict().items()}
    tensors[_TRAINING_EVENTS] = torch.tensor(model.training_events)
    parts = {name: getattr(model, name) for name in ("blueprint", "calibration", "profile", "provenance")}
    manifest = Manifest(format_version=FORMAT_VERSION, weights_digest=tensor_digest(tensors), **parts)
    (folder / "model.json").write_text(manifest.model_dump_json(indent=1, by_alias=True) + "\n", encoding="utf-8")
    (folder / "weights.safetensors").write_bytes(save(tensors))


def read_bundle(folder: Path, device: torch.device) -> Model:
    try:
        values = json.loads((path := folder / "model.json").read_bytes())
        require_known_version(values.get("format_version") if isinstance(values, dict) else None, FORMAT_VERSION, path)
        tensors = load(stored := (path := folder / "weights.safetensors").read_bytes())
        if values["format_version"] == 1:
            values, tensors = migration.bundle(values, tensors, stored)
        manifest = Manifest.parse(values, folder / "model.json")
        if manifest.weights_digest != tensor_digest(tensors):
            raise ValueError("the digest differs")
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random stream
            network = manifest.blueprint.make_network()
        training_events = tensors.pop(_TRAINING_EVENTS).numpy()
        network.load_state_dict(tensors)
    except OSError as error:
        raise PileupError(f"{path}: {error.strerror}. A model is a folder that `pileup train` wrote.") from None
    except (ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise PileupError(f"{path} is damaged or belongs to another model. Copy the folder again.") from error
    network.to(device).eval()
    provenance = cast(Provenance, manifest.provenance)
    return Model(manifest.blueprint, network, manifest.calibration, manifest.profile, provenance, training_events)
