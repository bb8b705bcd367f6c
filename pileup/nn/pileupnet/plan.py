"""Everything that defines a PileupNet, as data. configs/networks/pileupnet.yaml explains the keys."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor

from pileup.errors import unknown_name
from pileup.nn.columns import DERIVED, PLAIN, Selection
from pileup.nn.network import Architecture
from pileup.nn.pileupnet.edges import OF_PAIRS
from pileup.nn.search import Landing
from pileup.settings import Settings, Sparse

Width = PositiveInt | Literal["light", "wide", "half_wide", "embedding"]


class Feature(Sparse):
    """A named quantity, changed by each given step in this order."""

    of: str
    over: Selection | None = None  # summed over these particles of the event
    log: PositiveFloat | None = None  # log(x + this)
    inverse: PositiveFloat | None = None  # 1 / (x + this)
    above: float | None = None  # 1 if x is above this, else 0
    shift: float = 0  # subtracted
    scale: float = 1
    absolute: bool = False
    limit: PositiveFloat | None = None  # the largest size

    def scaled(self, x: Tensor) -> Tensor:
        x = x if self.log is None else (x + self.log).log()
        x = x if self.inverse is None else (x + self.inverse).reciprocal()
        x = x if self.above is None else (x > self.above).float()
        x = x - self.shift if self.shift else x
        x = x if self.scale == 1 else x * self.scale
        x = x.abs() if self.absolute else x
        return x if self.limit is None else x.clamp(-self.limit, self.limit)


class Neighbourhood(Sparse):
    receivers: Selection | None = None  # if not all of the stage's
    senders: Selection | None = None  # if not the stage's own particles, which send their states too
    k: int = Field(ge=1, le=256)
    radius: PositiveFloat | None = None  # no sender is farther in ΔR
    landing: Landing = None
    features: str
    width: Width
    deep: bool = False  # whether each message passes a second layer


class Stage(Sparse):
    """Its particles read earlier states, hear their neighbours, and get a new state."""

    receivers: Selection | None = None  # if not all that have a state
    reads: tuple[str, ...] = Field(min_length=1)  # "own" or earlier stages; messages depend on the first
    hears: dict[str, Neighbourhood] = {}
    widths: tuple[Width, ...] = Field(min_length=1)
    project: Width | None = None  # a last layer without activation
    adds_to: str | None = None  # an earlier stage, whose particles and width the sum then has


class Jets(Settings):
    """The cones in which the gains get a second look."""

    seeds: Selection
    radius: PositiveFloat = 0.4
    # A softer cone is left alone. The loss knows only generator jets above 20 GeV, and would inflate it towards those.
    min_pt: PositiveFloat = 20
    k: int = Field(96, ge=1, le=256)  # particles that a seed lists
    members: PositiveInt = 48  # of those, by their pT after the first look
    width: PositiveInt = 32

    @model_validator(mode="after")
    def _members_are_listed(self) -> Self:
        if self.members > self.k:
            raise ValueError("`members` cannot be more than `k`.")
        return self


class Plan(Architecture):
    widths: tuple[PositiveInt, PositiveInt, PositiveInt]  # light, wide and embedding
    activation: Literal["relu"] = Field("relu", exclude=True)
    heads: Literal[1] = Field(1, exclude=True)
    features: tuple[Feature, ...] = Field(min_length=1)  # of a particle itself
    context: tuple[Feature, ...] = Field(min_length=1)  # of its event
    activity: tuple[Feature, ...] = ()  # of its event too, but for the score alone
    edge_features: dict[str, tuple[Feature, ...]]
    cones: tuple[PositiveFloat, ...] = Field(min_length=1)  # ΔR at which a sender's pT counts a quarter
    stages: dict[str, Stage] = Field(min_length=1)  # the last gives the embedding
    gain: Selection | None = None  # the particles whose weight it scales to a factor; these get a state too
    most_log_gain: PositiveFloat = 1.5
    jets: Jets | None = None
    balance: bool = False  # release 0.1.0's last stage

    def width(self, width: Width) -> int:
        light, wide, embedding = self.widths
        named = {"light": light, "wide": wide, "half_wide": wide // 2, "embedding": embedding}
        return named[width] if isinstance(width, str) else width

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        columns, states = [*PLAIN, *DERIVED], ["own"]
        uses = [("quantity", each.of, columns) for each in self.features + self.context + self.activity]
        uses += [("quantity", each.of, [*columns, *OF_PAIRS]) for set_ in self.edge_features.values() for each in set_]
        for name, stage in self.stages.items():
            uses += [("earlier stage", state, states) for state in (*stage.reads, stage.adds_to or "own")]
            uses += [("set of edge_features", each.features, [*self.edge_features]) for each in stage.hears.values()]
            states = [*states, name]
        for what, name, known in uses:
            if name not in known:
                raise ValueError(str(unknown_name(what, name, known)))
        return self
