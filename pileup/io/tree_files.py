"""Events from any format that offers a tree of branches."""

from abc import abstractmethod
from typing import Any

import numpy as np

from pileup.columns import MAX_ETA
from pileup.detector import Detector, tracker_reach
from pileup.events import Array, Events
from pileup.io.checked import CheckedFile
from pileup.io.decoding import Rows, decode_generated, decode_info, decode_particles
from pileup.io.files import reading
from pileup.io.formats.delphes_tracks import derive_origins
from pileup.io.layout import Layout
from pileup.io.recognition import missing
from pileup.io.trees import Tree

_PROBED_EVENTS = 20
_WIDE_TRACKER = 3.0  # today's trackers end near 2.5, and those of the HL-LHC at 4


def _detector_of(tree: Tree, layout: Layout) -> Detector:
    """The layout's. If that leaves the reach open, a tracker far wider than the default is found from the tracks."""
    detector, tracks = layout.detector, next((each for each in layout.particles if each.charge and each.eta), None)
    if "tracker_eta" in detector.model_fields_set or not tree.n_events or not tracks:
        return detector
    rows = Rows.of(tree, tracks, 0, min(tree.n_events, _PROBED_EVENTS))
    eta = rows[tracks.eta][rows[tracks.charge] != 0]
    if (reach := tracker_reach(eta[np.abs(eta) < MAX_ETA]) or 0) < _WIDE_TRACKER:
        return detector
    reach = round(2 * reach) / 2  # in coarse steps, so that the files of one sample agree
    per_collision = round(detector.tracks_per_collision * reach / detector.tracker_eta, 1)
    return detector.model_copy(update={"tracker_eta": reach, "tracks_per_collision": per_collision})


class TreeFile(CheckedFile):
    """A tree read through a branch map."""

    def __init__(self, name: str, layout: Layout | None, truth: bool, generated: bool) -> None:
        super().__init__(name, truth, generated)
        self._chosen = layout
        self._detector: Detector | None = None
        self._opened: tuple[Tree, Layout] | None = None

    @abstractmethod
    def _open(self) -> tuple[Tree, Layout]: ...

    @property
    def _source(self) -> tuple[Tree, Layout]:
        if self._opened is None:
            with reading(self.name):
                tree, layout = self._open()
                for collection in filter(None, (each.links for each in layout.particles)):
                    derive_origins(tree, collection)
                self._detector = self._detector or _detector_of(tree, layout)
                layout = layout.model_copy(update={"detector": self._detector})
            self._opened = tree, layout
            self.layout_name = layout.name
            self._event_columns = {"file", "entry", *(key for key, name in layout.event if tree.find(name))}
        return self._opened

    @property
    def event_columns(self) -> set[str]:
        return self._event_columns

    def close(self) -> None:
        super().close()
        self._opened = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_opened": None}

    def _counts(self) -> Array:
        tree, layout = self._source
        if not tree.n_events:  # it may have no branches either
            return np.zeros(0, np.int64)
        return np.sum([tree.counts(str(tree.find(each.momenta[0]))) for each in layout.particles], axis=0)

    def _lacks(self, source: str) -> str | None:
        """What is missing to take the truth from "links" or from "flags"."""
        tree, layout = self._source
        for truth, share in (each.labels(source) for each in layout.particles):
            if not (needed := truth.branch if truth else share):
                return f"the layout {layout.name} names none"
            if absent := missing(tree, [needed.rstrip("?"), share]):
                return f"it has no branch {absent[0]}"
        return None

    def _truth_sources(self) -> dict[str, str | None]:
        remedy = "Use labelled simulation, such as `pileup simulate` makes."
        return {source: (lack := self._lacks(source)) and f"{lack}. {remedy}" for source in ("links", "flags")}

    @property
    def truth_origin(self) -> str:
        if self._verdict.truth_from == "links":
            return "from generator links"
        tree, layout = self._source
        names = [
            tree.find(name)
            for each in layout.particles
            for name in (each.truth.branch if each.truth else None, each.share)
        ]
        return "from " + ", ".join(name.rsplit("/", 1)[-1] for name in names if name)

    def _decode(self, start: int, stop: int, truth_from: str | None, generated: bool) -> Events:
        tree, layout = self._source
        events = decode_particles(tree, layout, start, stop, truth_from)
        origin = {"file": np.full(stop - start, self.name, object), "entry": np.arange(start, stop)}
        changes: dict[str, Any] = {"info": origin | decode_info(tree, layout, start, stop)}
        if generated and layout.generated and not missing(tree, [name for _, name in layout.generated]):
            changes["generated"] = decode_generated(tree, layout.generated, layout.units, start, stop)
        return events.replace_unchecked(**changes)
