"""The settings of release 0.1.0, and its checkpoints, which are found by a name that those settings gave."""

import hashlib
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from pileup.io.inputs import EventSource
from pileup.model.digests import event_signatures
from pileup.model.migration import OLD_PHOTON_FLOOR, renamed
from pileup.model.model import Model
from pileup.nn.network import Architecture
from pileup.settings import merged, read_shipped
from pileup.training.config import TrainConfig
from pileup.training.state import read_checkpoint, write_checkpoint


def as_released(given: dict[str, Any], model: str) -> dict[str, Any]:
    """Some settings, over that release's defaults for a model."""
    fixed = read_shipped("networks/format_1")
    if model != "pileupnet":
        return merged(fixed["settings"], given)
    return merged(fixed["settings"], fixed["pileupnet_settings"], {"network": fixed["pileupnet"]}, given)


def old_checkpoint(folder: Path, config: TrainConfig, sources: list[EventSource], start: Model | None) -> Path | None:
    """The checkpoint that that release left of a run into `folder`, if there is one."""
    floor = config.protection.photon_floor
    old: dict[str, Any] = {key: getattr(config, key) for key in read_shipped("networks/format_1")["config_keys"]} | {
        "network": Architecture(**{key: getattr(config.network, key) for key in Architecture.model_fields}),
        "optimiser": config.optimiser.model_dump(exclude={"kind"}),
        "strurw": config.strurw.model_dump(exclude={"acts_on"}, by_alias=False),
        "graph": {key: getattr(config.graph, key) for key in ("kind", "k", "radius", "max_eta", "min_pt")},
        "protection": {
            "photon_floor": OLD_PHOTON_FLOOR if floor == 1 else floor,
            "forward_gain": config.protection.forward_gain,
        },
    }
    inputs: list[object] = [(each.names, each.spans(), event_signatures(each.read(0, 1))) for each in sources]
    if start is not None:  # the run adapts this model, which the name held as a digest
        graph, protection = (", ".join(f"{k}={v!r}" for k, v in old[key].items()) for key in ("graph", "protection"))
        text = (
            f"Blueprint(model={config.model!r}, network={old['network']!r}, graph=GraphRecipe({graph}), "
            f"features={config.features!r}, protection=Protection({protection}))"
            f"Calibration(score={start.calibration.score!r}, weight={start.calibration.weight!r})"
        )
        numbers = b"".join(tensor.cpu().numpy().tobytes() for tensor in start.network.state_dict().values())
        inputs.insert(0, hashlib.sha256(text.encode() + numbers).hexdigest())
    key = hashlib.sha256(to_json(old, by_alias=False) + str(inputs).encode()).hexdigest()[:10]
    found, maps = (
        folder.with_name(f"{folder.name}.{key}.checkpoint"),
        filter(None, (config.layout, config.target_layout)),
    )
    if not found.exists() or any(Path(each).is_file() and _is_newer(Path(each), found) for each in maps):
        return None
    return found


def _is_newer(path: Path, other: Path) -> bool:
    return path.stat().st_mtime > other.stat().st_mtime


def convert_checkpoint(old: Path, new: Path, config: TrainConfig) -> None:
    tensors, notes = read_checkpoint(old)
    is_pileupnet = config.model == "pileupnet"
    write_checkpoint(new, renamed(renamed(tensors, "modules/0."), "best/") if is_pileupnet else tensors, notes)
