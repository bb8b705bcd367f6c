"""A model as one ONNX file, for the experiments' C++ frameworks."""

from copy import deepcopy
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from pileup.api.demo_files import demo_file
from pileup.api.load import load_bundle
from pileup.api.read import read
from pileup.errors import PileupError
from pileup.events import Events, Vertex
from pileup.execution.outputs import PathLike, atomic_file
from pileup.io.inputs import Inputs
from pileup.io.layout import LayoutLike
from pileup.model.blueprint import VERTEX_INPUTS
from pileup.model.model import Model

TOLERANCE = 1e-4


def export(
    model: PathLike | Model, out: PathLike, *, like: Inputs = None, layout: LayoutLike = None, overwrite: bool = False
) -> float:
    """Write the ONNX file `out`, and return the largest difference from torch on some real and some sparse events.

    The file serves the detector of the events `like`, and takes dz and time if they have them. By default it serves
    the detector of the model's blueprint, without dz and time.
    """
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise PileupError("Export needs the onnx extra: pip install onnx onnxruntime onnxscript")
    from pileup.model.export import OnnxWeighter, write_onnx

    model = deepcopy(load_bundle(model, "cpu"))
    model.network.cpu()
    example = None if like is None else read(like, truth=False, layout=layout, entries=(0, 1))
    blueprint, offered = model.blueprint, example.columns if example else {}
    detector = example.detector if example and blueprint.follows_detector else blueprint.detector
    inputs = {
        name: each
        for name, each in blueprint.inputs.items()
        if name in offered or not (each.optional and (example or name in VERTEX_INPUTS))
    }
    with atomic_file(out, overwrite) as staged:
        write_onnx(model, staged, detector, list(inputs))
        events, rng = check_events(), np.random.default_rng(0)
        made_up = {
            name: np.where(events.neutral, np.nan, each.made_up(rng, len(events.pt))) for name, each in inputs.items()
        }
        events = replace(events, columns=made_up, detector=detector)
        theirs, ours = (np.array([*each(events).named().values()]) for each in (OnnxWeighter(staged), model))
        at_the_cut = np.abs(theirs[1] + ours[1] - blueprint.heads["weight"].least) < TOLERANCE  # one of them is 0
        difference = float(np.abs(theirs - ours)[:, ~at_the_cut | (theirs[1] == ours[1])].max())
        if not difference <= TOLERANCE:
            raise PileupError(f"The exported model differs from torch by {difference:.1e}, so it was not written.")
    return difference


def check_events() -> Events:
    """Events at PU10 and PU140, and ones with no particle, one particle, no neutral and no LC track."""
    quiet, busy = (read(demo_file(name), entries=(0, 2)) for name in ("gg_PU10", "gg_PU140"))
    event = quiet[:1]
    one = np.arange(len(event.pt)) == np.argmax(event.neutral & event.central)
    masks = np.zeros_like(one), one, ~event.neutral, event.vertex != Vertex.LC
    return Events.concatenate([quiet, busy, *map(event.select, masks)])
