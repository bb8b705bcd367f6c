"""Every setting of a training run."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from pileup.adaptation.adversary import AdversarySettings
from pileup.adaptation.cmd import CMDSettings
from pileup.adaptation.eerm import EERMSettings
from pileup.adaptation.kmm import KMMSettings
from pileup.adaptation.mixup import MixupSettings
from pileup.adaptation.pair_align import PairAlignSettings
from pileup.adaptation.strurw import StruRWSettings
from pileup.adaptation.track_errors import TrackErrorSettings
from pileup.graphs.recipe import GraphRecipe
from pileup.nn.network import Architecture
from pileup.nn.protection import Protection
from pileup.settings import Settings

Files = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value or ())]


class OptimiserSettings(Settings):
    rate: float = Field(0.007, gt=0)
    weight_decay: float = Field(0.0, ge=0)
    schedule: Literal["cosine", "step", "constant"] = "cosine"
    decay: float = Field(0.8, gt=0, le=1)  # the step schedule multiplies the rate by this
    period: int = Field(50, ge=1)  # every so many epochs
    clip: float | None = Field(None, gt=0)  # the largest gradient norm


class TrainConfig(Settings):
    method: str = "erm"
    model: str = "pileupnet"
    network: Architecture = Architecture()
    balanced: bool = False
    epochs: int = Field(20, ge=1)
    seed: int = Field(0, ge=0)
    device: str = "auto"
    optimiser: OptimiserSettings = OptimiserSettings()
    select: Literal["last", "source", "target"] = "last"  # which validation set picks the epoch
    select_by: Literal["loss", "accuracy", "balanced_accuracy", "f1"] = "loss"
    target_labels: float = Field(0.0, ge=0, lt=1)  # the part of the target whose truth is used; marks the result

    # Collision events
    source: Files = ()
    target: Files = ()
    layout: str | None = None
    target_layout: str | None = None
    max_events: int | None = Field(None, ge=1)  # from each domain
    validation: float = Field(0.1, ge=0, lt=1)  # the part of the source that is held out
    graph: GraphRecipe = GraphRecipe()
    features: str = "default"
    batch_events: int | None = Field(None, ge=1)  # chosen for the device if unset
    memory_gb: float = Field(2.0, gt=0)  # a domain whose graphs need more is streamed
    redraw_period: int = Field(4, ge=1)  # epochs between draws of remixed or spoiled events
    correct_priors: bool = True
    protection: Protection = Protection()
    track_errors: TrackErrorSettings = TrackErrorSettings()

    # Parts of methods
    strurw: StruRWSettings = StruRWSettings()
    adversary: AdversarySettings = AdversarySettings()
    mixup: MixupSettings = MixupSettings()
    eerm: EERMSettings = EERMSettings()
    pair_align: PairAlignSettings = PairAlignSettings()
    cmd: CMDSettings = CMDSettings()
    kmm: KMMSettings = KMMSettings()

    @property
    def entries(self) -> tuple[int, int] | None:
        return None if self.max_events is None else (0, self.max_events)

    def target_truth_uses(self) -> list[str]:
        """The settings through which target truth reaches this run. Every result made with one is marked."""
        uses = {
            "strurw.labels=oracle": self.strurw.labels == "oracle",
            f"target_labels={self.target_labels}": self.target_labels > 0,
        }
        return [setting for setting, used in uses.items() if used]


# Where a model's best settings differ from the ones above.
MODEL_DEFAULTS: dict[str, dict[str, Any]] = {
    "pileupnet": {
        "network": {"widths": [16, 64, 32], "dropout": 0},
        "graph": {"max_eta": 5.2, "min_pt": 0},
        "optimiser": {"rate": 0.005, "clip": 1},
        "strurw": {"labels": "pseudo", "start": 2},
    },
}
