"""The config.yaml of a run: every setting, written so that `train` takes it back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from pileup.io.redaction import each_name, portable
from pileup.model.bundle import require_known_version
from pileup.model.migration import OLD_PHOTON_FLOOR
from pileup.settings import merged, read_shipped
from pileup.training.config import TrainConfig
from pileup.training.migration import as_released

FORMAT_VERSION = 2


def write_config(config: TrainConfig, staged: Path, folder: Path) -> None:
    """If `folder` holds a config.yaml that the user wrote or commented, ours takes another name."""
    settings = {"format_version": FORMAT_VERSION} | each_name(config.model_dump(mode="json", by_alias=True), portable)
    name = "config.yaml" if _replaceable(folder / "config.yaml") else "config.resolved.yaml"
    (staged / name).write_text(_text(settings), encoding="utf-8")


def given_by(config: Mapping[str, Any], options: Mapping[str, Any], origin: object) -> dict[str, Any]:
    """The settings of any config, less those that a saved one holds only because its own run had no others."""
    if not _is_saved(config):
        return dict(config)
    values = merged(config)
    require_known_version(version := values.pop("format_version", 1), FORMAT_VERSION, origin)
    if version == 1 and values["protection"].get("photon_floor") == OLD_PHOTON_FLOOR:
        del values["protection"]["photon_floor"]
    if values.get("method") == "erm" and not values.get("target"):
        del values["method"]
    if options.get("model", values.get("model")) != values.get("model"):
        for key in "network", "min_weight":
            values.pop(key, None)
    elif version == 1:
        return as_released(values, values["model"])
    return values


def _is_saved(config: Mapping[str, Any]) -> bool:
    return "format_version" in config or config.keys() >= set(read_shipped("networks/format_1")["config_keys"])


def _text(settings: Mapping[str, Any]) -> str:
    return yaml.safe_dump(settings, sort_keys=False)


def _replaceable(path: Path) -> bool:
    try:
        settings = yaml.safe_load(stored := path.read_bytes())
    except FileNotFoundError, yaml.YAMLError:
        return not path.exists()
    return (
        isinstance(settings, dict)
        and _is_saved(settings)
        and stored.splitlines() == _text(settings).encode().splitlines()
    )
