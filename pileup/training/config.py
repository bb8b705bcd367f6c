"""Every setting of a training run, and the methods, which bring further ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, SerializeAsAny

from pileup.detector import Detector
from pileup.graphs.recipe import GraphRecipe, with_implied_kind
from pileup.model.blueprint import Input
from pileup.model.heads import Protection
from pileup.nn.backbones import BACKBONES
from pileup.nn.network import Architecture, Network
from pileup.registry import Registry, load_plugins
from pileup.settings import Settings, merged
from pileup.training.generator import GeneratorSettings
from pileup.training.parts import MethodSettings, Part
from pileup.training.track_errors import TrackErrorSettings

DEFAULT_MODEL = "pileupnet"
TRACKER = "tracker"  # as `graph.max_eta`: the reach of the source's tracker

Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value or ())]


class OptimiserSettings(Settings):
    kind: Literal["adam", "soap"] = "adam"
    rate: float = Field(0.007, gt=0)
    weight_decay: float = Field(0.0, ge=0)
    schedule: Literal["cosine", "step", "constant"] = "cosine"
    decay: float = Field(0.8, gt=0, le=1)  # the step schedule multiplies the rate by this
    period: int = Field(50, ge=1)  # every so many epochs
    clip: float | None = Field(None, gt=0)  # the largest gradient norm


class TrainConfig(Settings):
    """Beside these keys there is a section for each registered method that has settings."""

    model_config = ConfigDict(extra="allow")

    method: str = "erm"
    model: str = DEFAULT_MODEL
    network: SerializeAsAny[Architecture] = Architecture()
    balanced: bool = False
    epochs: int = Field(20, ge=1)
    seed: int = Field(0, ge=0)
    device: str = "auto"
    optimiser: OptimiserSettings = OptimiserSettings()
    select: Literal["last", "source", "target"] = "last"  # which validation set picks the epoch
    select_by: Literal["loss", "accuracy", "balanced_accuracy", "f1"] = "loss"
    target_labels: float = Field(0.0, ge=0, lt=1)  # the part of the target whose truth is used; marks the result

    # Collision events
    source: Names = ()
    target: Names = ()
    init: str | None = None  # a model to start from
    frozen: Names = ()  # parts of its network that do not learn
    target_entries: str | None = None  # START:STOP
    layout: str | None = None
    target_layout: str | None = None
    max_events: int | None = Field(None, ge=1)  # from each domain
    validation: float = Field(0.1, ge=0, lt=1)  # the part of the source that is held out
    graph: GraphRecipe = GraphRecipe()
    features: str = "default"
    inputs: dict[str, Input | None] | None = None  # named columns; by default all, with scales from the source
    batch_events: int | None = Field(None, ge=1)  # chosen for the device if unset
    processes: int | None = Field(None, ge=1)  # the most that share the steps; by default one for each core
    memory_gb: float = Field(2.0, gt=0)  # a domain whose graphs need more is streamed
    redraw_period: int = Field(4, ge=1)  # epochs between draws of events that methods change
    correct_priors: bool = True
    check: bool = True  # whether an adapted model must beat the unadapted one on held-out target events
    learn_from: Literal["all", "truth", "generator"] = "all"  # of what the source has
    generator: GeneratorSettings = GeneratorSettings()
    min_weight: float = Field(0.0, ge=0, lt=1)  # a smaller weight becomes 0
    protection: Protection = Protection()
    track_errors: TrackErrorSettings = TrackErrorSettings()

    @classmethod
    def sections(cls, values: Mapping[str, Any]) -> Mapping[str, type[Settings]]:
        if values.keys() - cls.model_fields.keys() - _method_sections().keys():
            load_plugins()
        return _method_sections() | {"network": BACKBONES[str(values.get("model", DEFAULT_MODEL))].settings}

    def __getattr__(self, name: str) -> Any:
        """A method's section, as given or else with its defaults."""
        if name.startswith("_") or name in (self.model_extra or {}) or name not in _method_sections():
            return super().__getattr__(name)  # type: ignore[misc]
        return _method_sections()[name]()

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    @property
    def entries(self) -> tuple[int, int] | None:
        return None if self.max_events is None else (0, self.max_events)

    def oracles(self) -> list[str]:
        """The methods' settings that ask for all of the target's labels."""
        return [use for section in (self.model_extra or {}).values() if (use := section.target_truth_use())]

    def target_truth_uses(self) -> list[str]:
        """The settings through which target truth reaches this run. Every result made with one is marked."""
        return self.oracles() + [f"target_labels={self.target_labels}"] * (self.target_labels > 0)


MakePart = Callable[[TrainConfig, Network], Part]


@dataclass(frozen=True)
class Preset:
    parts: tuple[MakePart, ...] = ()  # the risk is cross-entropy unless one of them is a Risk
    settings: Mapping[str, type[MethodSettings]] = field(default_factory=dict)  # by the name of their section
    defaults: Mapping[str, Any] = field(default_factory=dict)  # settings that the user's own override
    needs_truth: bool = True
    base: str = "erm"  # the method that studies compare it with


PRESETS: Registry[Preset] = Registry("method")


def _presets() -> Registry[Preset]:
    import_module("pileup.adaptation.presets")  # the built-in methods register as a plugin's do
    return PRESETS


def _method_sections() -> dict[str, type[Settings]]:
    return {name: section for preset in _presets().values() for name, section in preset.settings.items()}


def presets_of(method: str) -> list[Preset]:
    """A name such as a+b combines two."""
    return [_presets()[name] for name in method.split("+")]


def resolve_config(
    *layers: Mapping[str, Any], origin: object = "settings", detector: Detector | None = None
) -> TrainConfig:
    """The given settings, the last on top, over the defaults of their method and model."""
    given: dict[str, Any] = {}
    for layer in map(merged, layers):
        implied = {"graph": with_implied_kind(layer["graph"])} if isinstance(layer.get("graph"), dict) else {}
        given = merged(given, layer, implied)
    presets = presets_of(str(given.get("method", "erm")))
    of_method = merged(*({name: {} for name in preset.settings} | dict(preset.defaults) for preset in presets))
    of_model = BACKBONES[str((of_method | given).get("model", DEFAULT_MODEL))].defaults
    defaults = merged({"graph.max_eta": TRACKER, "network": {}}, of_model, of_method)
    if isinstance(epochs := given.get("epochs"), int):  # a default start gives way to a short run
        starts = {name: each["start"] for name, each in defaults.items() if isinstance(each, dict) and "start" in each}
        defaults = merged(defaults, {f"{name}.start": min(start, max(epochs - 1, 0)) for name, start in starts.items()})
    if isinstance(given.get("network"), dict) and given["network"].keys() >= defaults["network"].keys():
        defaults["network"] = {}  # a whole plan takes no stage from the default one
    values = merged(defaults, given)
    if isinstance(values["graph"], dict) and values["graph"]["max_eta"] == TRACKER:
        values["graph"]["max_eta"] = (detector or Detector()).tracker_eta
    return TrainConfig.parse(values, origin)
