"""Branch maps: which branches of a tree hold which particle columns.

A branch is named as `a`, as `a | b` for the first that exists, or with a final `?` if it may be absent.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, field_validator, model_validator

from pileup.columns import is_free_name
from pileup.detector import Detector
from pileup.errors import PileupError
from pileup.execution.outputs import PathLike
from pileup.settings import Settings, read_yaml

VERSION = 1
NOTE = "pileup_layout"  # a string beside the tree, in which a file may bring its own branch map as JSON
LINKED_SHARE = "LinkedShare"  # the leaf that the Delphes reader derives from a collection's generator links
BUILT_IN = ("paper", "delphes", "delphes-eflow", "pfnano")  # in the order in which they are tried

_ANY_CASE = BeforeValidator(lambda word: word.strip().lower().replace(" ", "_") if isinstance(word, str) else word)
Branch = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
KindName = Annotated[Literal["neutral_hadron", "electron", "muon", "photon", "charged_hadron"], _ANY_CASE]
VertexName = Annotated[Literal["lc", "oc", "unassociated"], _ANY_CASE]
TruthName = Annotated[Literal["lc", "oc"], _ANY_CASE]
_BARE_BRANCH = BeforeValidator(lambda value: {"branch": value} if isinstance(value, str) else value)


def _new_column(name: str) -> str:
    if not is_free_name(name):
        raise ValueError(f"{name!r} cannot name a column. Use an identifier that no built-in column has.")
    return name


class Coded[Meaning](Settings):
    """A branch, and what its values mean."""

    branch: Branch
    codes: dict[float, Meaning] = Field(min_length=1)
    otherwise: Meaning | None = None

    @model_validator(mode="before")
    @classmethod
    def _needs_codes(cls, values: Any) -> Any:
        if isinstance(values, str):
            raise ValueError(f"Say what the values mean, as in {{branch: {values}, codes: {{0: OC, 1: LC}}}}.")
        return values


class TypeCodes(Settings):
    """The branch of particle types: PDG codes, unless a table says otherwise."""

    branch: Branch
    codes: dict[float, KindName] = {}
    otherwise: KindName | None = None


class CmsVertex(Settings):
    """CMS's own branches, from which its rule gives the vertex association."""

    from_pv: Branch | None = None
    dz: Branch | None = None  # cm from the leading vertex; -1 if unknown
    own_vertex: Branch | None = None  # its index; negative for none
    # Without from_pv, these two stand in for it.
    puppi_weight: Branch | None = None
    quality: Branch | None = None

    @property
    def needed(self) -> str:
        """One of these branches must exist."""
        return " | ".join(name.rstrip("?") for name in (self.from_pv, self.puppi_weight) if name)

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.needed:
            raise ValueError("Give from_pv, or puppi_weight and quality.")
        return self


class NamedColumn(Settings):
    """An optional value of each particle."""

    branch: Branch
    tracks_only: bool = False
    unknown: float | None = None  # the value that stands for none


class Momenta(Settings):
    pt: Branch | None = None
    eta: Branch | None = None
    phi: Branch | None = None
    px: Branch | None = None
    py: Branch | None = None
    pz: Branch | None = None

    @property
    def momenta(self) -> list[str]:
        return [name for name in (self.pt, self.eta, self.phi, self.px, self.py, self.pz) if name]

    @model_validator(mode="after")
    def _one_whole_system(self) -> Self:
        whole = (self.pt and self.eta and self.phi) or (self.px and self.py and self.pz)
        if not whole or len(self.momenta) != 3:
            raise ValueError("Give either pt, eta and phi, or px, py and pz.")
        return self


class Labels(NamedTuple):
    truth: Coded[TruthName] | None
    share: str | None


class Collection(Momenta):
    """Reconstructed particles whose branches have the same length in every event."""

    charge: Branch | None = None
    type: Annotated[TypeCodes | None, _BARE_BRANCH] = None
    all_are: Annotated[Literal["photon", "neutral_hadron"], _ANY_CASE] | None = None
    vertex: Coded[VertexName] | None = None
    cms_vertex: CmsVertex | None = None
    stored_weight: Branch | None = None
    links: Branch | None = None  # the Delphes collection whose generator links give the truth
    truth: Coded[TruthName] | None = None
    share: Branch | None = None
    columns: dict[Annotated[str, AfterValidator(_new_column)], Annotated[NamedColumn, _BARE_BRANCH]] = {}

    @model_validator(mode="after")
    def _tracks_or_towers(self) -> Self:
        if self.all_are and (self.charge or self.type or self.vertex or self.cms_vertex):
            raise ValueError("all_are declares neutrals of one type, so leave out charge, type and vertex.")
        if not self.all_are and not (self.charge and (self.vertex or self.cms_vertex)):
            raise ValueError("The keys charge and vertex are required.")
        if self.vertex and self.cms_vertex:
            raise ValueError("Give either vertex or cms_vertex.")
        return self

    @property
    def measured(self) -> list[str]:
        """The branches that a detector provides."""
        coded = [column.branch for column in (self.type, self.vertex, *self.columns.values()) if column]
        cms = [self.cms_vertex.needed, *self.cms_vertex.model_dump().values()] if self.cms_vertex else []
        return [name for name in (*self.momenta, self.charge, *coded, *cms, self.stored_weight) if name]

    def labels(self, source: str) -> Labels:
        """The branches that hold the truth by "links" or by "flags"."""
        if source == "links":
            return Labels(None, self.links and f"{self.links}.{LINKED_SHARE}")
        return Labels(self.truth, self.share)


class Generated(Momenta):
    """Generator particles. The optional columns reduce them to the visible, stable ones of the leading collision."""

    type: Branch | None = None
    status: Branch | None = None
    is_pileup: Branch | None = None


class PerEvent(Settings):
    run: Branch | None = None
    lumi: Branch | None = None
    event: Branch | None = None
    n_vertices: Branch | None = None


class Layout(Settings):
    version: int = VERSION
    name: str = "branch map"
    tree: Branch | None = None
    units: Annotated[Literal["gev", "mev"], _ANY_CASE] = "gev"
    particles: list[Collection] = Field(min_length=1)
    generated: Generated | None = None
    event: PerEvent = PerEvent()
    detector: Detector = Detector()

    @field_validator("particles", mode="before")
    @classmethod
    def _one_collection(cls, value: Any) -> Any:
        return [value] if isinstance(value, Mapping) else value

    @model_validator(mode="before")
    @classmethod
    def _not_newer(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and isinstance(version := values.get("version"), int) and version > VERSION:
            raise ValueError(f"This branch map has version {version}, newer than {VERSION}. Upgrade pileup.")
        return values


LayoutLike = Layout | Mapping[str, Any] | PathLike | None


@cache
def built_in(name: str) -> Layout:
    return Layout.parse({"name": name} | read_yaml(str(files("pileup.data_prep") / "layouts" / f"{name}.yaml")))


def load_layout(layout: LayoutLike) -> Layout | None:
    """The branch map with a built-in name, in a YAML file or in a dict. None leaves the choice to each file."""
    if layout is None or isinstance(layout, Layout):
        return layout
    if isinstance(layout, Mapping):
        return Layout.parse(layout, "layout")
    if layout in BUILT_IN:
        return built_in(str(layout))
    if not Path(layout).exists():
        raise PileupError(f"{layout}: no such branch map. Give a YAML file or one of {', '.join(BUILT_IN)}.")
    return Layout.parse({"name": Path(layout).name} | read_yaml(layout), layout)
