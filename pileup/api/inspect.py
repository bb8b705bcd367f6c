"""`pileup.inspect`: what files hold, and whether to trust it."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from pileup.detector import Detector, tracker_reach
from pileup.errors import PileupError
from pileup.events import MIN_SCORED_PT, Array, Events, Vertex
from pileup.execution.outputs import PathLike, atomic_file
from pileup.io.inputs import Entries, EventSource, Inputs, open_events
from pileup.io.layout import LayoutLike

_SAMPLED_CHUNKS = 8
_REACH_TOLERANCE = 0.45  # CMS has some tracks up to |η| = 2.9


@dataclass(frozen=True)
class Summary:
    """Printing it gives the report. Means are per event, over the first `sampled` events."""

    files: list[str]
    layout: str
    events: int
    sampled: int
    largest_event: int
    means: dict[str, float]
    pileup: float
    pileup_spread: float
    truth: str
    graph: dict[str, object] | None
    suspicious: list[str]
    detector: Detector
    tracker_reach: float | None  # the |η| up to which these events have tracks

    def __str__(self) -> str:
        rows = {
            "file": self.files[0] + (f" and {len(self.files) - 1} more" if self.files[1:] else ""),
            "layout": self.layout,
            "events": f"{self.events}" + (f" (means from the first {self.sampled})" * (self.sampled < self.events)),
            "pileup": f"about {self.pileup:.0f} collisions, with a spread of {self.pileup_spread:.0f}, from OC tracks",
            "tracker": f"taken as |eta| < {self.detector.tracker_eta}"
            + (f"; tracks reach {self.tracker_reach}" if self.tracker_reach else ""),
            "truth": self.truth,
            "graph": ", ".join(f"{key}={value}" for key, value in (self.graph or {}).items()),
            "largest event": f"{self.largest_event} particles",
        }
        lines = [f"{name:<15}{text}" for name, text in rows.items() if text]
        lines += ["", f"Per event (central: |eta| < {self.detector.tracker_eta}, pT > {MIN_SCORED_PT} GeV)"]
        lines += [f"  {name:<28}{mean:8.1f}" for name, mean in self.means.items()]
        return "\n".join([*lines, "", *([f"Note: {note}" for note in self.suspicious] or ["Nothing suspicious."])])


def _means(events: Events) -> dict[str, float]:
    central = events.central
    counted: dict[str, Array | None] = {
        "particles": events.counts,
        "central particles": central,
        "central LC tracks": central & (events.vertex == Vertex.LC),
        "central OC tracks": central & (events.vertex == Vertex.OC),
        "central neutrals": central & events.neutral,
        "central LC neutrals (truth)": central & events.neutral & events.truth.is_lc if events.truth else None,
        "generator particles": None if events.generated is None else events.generated.counts,
        "vertices": events.info.get("n_vertices"),
    }
    return {name: float(values.sum() / len(events)) for name, values in counted.items() if values is not None}


def _reach(events: Events) -> float | None:
    return tracker_reach(events.eta[~events.neutral & (events.pt > 0)])


def _suspicious(events: Events, source: EventSource) -> Iterator[str]:
    tracks = ~events.neutral
    if empty := np.count_nonzero(events.counts == 0):
        yield f"{empty} of {len(events)} events are empty."
    if lacking := np.count_nonzero((events.count(events.vertex == Vertex.LC) == 0) & (events.counts > 0)):
        yield f"{lacking} of {len(events)} events have no LC track, so their neutrals will look like pileup."
    if not (events.vertex == Vertex.OC).any():
        yield "No track belongs to a pileup vertex. Either there is no pileup, or those tracks were removed."
    if unassociated := np.count_nonzero(events.vertex == Vertex.UNASSOCIATED):
        yield f"{unassociated / tracks.sum():.1%} of the tracks belong to no vertex."
    if (reach := _reach(events)) and abs(reach - events.detector.tracker_eta) > _REACH_TOLERANCE:
        yield (
            f"Tracks reach |eta| = {reach}, but models and baselines take the tracker to end at "
            f"{events.detector.tracker_eta}. Put `detector: {{tracker_eta: {reach}}}` in a branch map."
        )
    if unmeasured := np.count_nonzero(events.unmeasured):
        yield f"{unmeasured} particles have a NaN, infinite or impossible momentum. They get weight 0."
    if at_rest := np.count_nonzero(events.pt == 0) - unmeasured:
        yield f"{at_rest} particles have no pT. They are kept, and change nothing."
    if events.kind is None:
        yield "There is no particle type, which trained models need. Name its branch as `type` in a branch map."
    if events.truth and tracks.any():
        wrong = np.mean((events.truth.is_lc != (events.vertex == Vertex.LC))[tracks])
        if wrong > 0.3:
            yield f"The vertex association contradicts the truth for {wrong:.0%} of the tracks. Are LC and OC swapped?"
    if events.truth and (doubt := next(source.pieces())[0].doubt_about_truth()):
        yield doubt
    if why := source.why_no_generated:
        yield f"There is no generator reference. {why}"


def _draw(events: Events, picture: Path, overwrite: bool) -> None:
    if picture.suffix not in (".png", ".pdf", ".svg"):
        raise PileupError(f"{picture}: name a picture that ends in .png, .pdf or .svg.")
    from matplotlib.figure import Figure

    from pileup.evaluation.display import draw_event

    figure = Figure(figsize=(10, 6), layout="constrained")
    draw_event(figure.subplots(), events, 0)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    with atomic_file(picture, overwrite) as staged:
        figure.savefig(staged, format=picture.suffix[1:], dpi=150)


def inspect(
    inputs: Inputs,
    *,
    picture: PathLike | None = None,
    layout: LayoutLike = None,
    entries: Entries = None,
    overwrite: bool = False,
) -> Summary:
    """Summarise `inputs`, and draw the first of their `entries` to the file `picture`."""
    with closing(open_events(inputs, truth=True, generated=True, layout=layout, entries=entries)) as source:
        chunks = list(islice(source.chunks(), _SAMPLED_CHUNKS))
        events = Events.concatenate([each for each in chunks if each.detector == chunks[0].detector])
        if picture is not None:
            _draw(events, Path(picture), overwrite)
        files, level = [file for file, _, _ in source.pieces()], events.pileup_level()
        origins = "; ".join(dict.fromkeys(file.truth_origin for file in files)) if source.has_truth else None
        return Summary(
            files=source.names,
            layout=", ".join(dict.fromkeys(file.layout_name for file in files)),
            events=len(source),
            sampled=len(events),
            largest_event=source.largest_event,
            means=_means(events),
            pileup=float(level.mean()),
            pileup_spread=float(level.std()),
            truth=origins or f"none. {source.why_no_truth}",
            graph=source.recipe,
            suspicious=list(_suspicious(events, source)),
            detector=events.detector,
            tracker_reach=_reach(events),
        )
