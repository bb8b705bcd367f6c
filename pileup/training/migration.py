"""The checkpoints of release 0.1.0, which are found by a name that its own settings gave."""

import hashlib
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from pileup.io.inputs import EventSource
from pileup.model.digests import event_signatures
from pileup.model.migration import OLD_PHOTON_FLOOR, renamed
from pileup.model.model import Model
from pileup.nn.network import Architecture
from pileup.settings import read_shipped
from pileup.training.config import TrainConfig
from pileup.training.state import read_checkpoint, write_checkpoint


def adopt_old_checkpoint(path: Path, config: TrainConfig, sources: list[EventSource], start: Model | None) -> None:
    """If that release left a checkpoint of this run, make it the checkpoint `path`."""
    stem = path.name.rsplit(".", 2)[0]
    if path.exists() or not any(each.name.startswith(stem) for each in path.parent.glob("*.checkpoint")):
        return
    floor = config.protection.photon_floor
    old: dict[str, Any] = {key: getattr(config, key) for key in read_shipped("networks/format_1")["config_keys"]} | {
        "network": Architecture(**{key: getattr(config.network, key) for key in Architecture.model_fields}),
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
        path.with_name(f"{stem}.{key}.checkpoint"),
        map(Path, filter(None, (config.layout, config.target_layout))),
    )
    if found.exists() and not any(each.is_file() and each.stat().st_mtime > found.stat().st_mtime for each in maps):
        tensors, notes = read_checkpoint(found)
        write_checkpoint(
            path, renamed(renamed(tensors, "modules/0."), "best/") if config.model == "pileupnet" else tensors, notes
        )
        found.unlink()
