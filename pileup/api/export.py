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
from pileup.model.model import Model

TOLERANCE = 1e-4


def export(model: PathLike | Model, out: PathLike, *, overwrite: bool = False) -> float:
    """Write the ONNX file `out`, and return the largest difference from torch on some real and some sparse events."""
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise PileupError("Export needs the onnx extra: pip install onnx onnxruntime onnxscript")
    from pileup.model.export import OnnxWeighter, write_onnx

    model = deepcopy(load_bundle(model, "cpu"))
    model.network.cpu()
    with atomic_file(out, overwrite) as staged:
        write_onnx(model, staged)
        events, rng = check_events(), np.random.default_rng(0)
        made_up = {
            name: np.where(
                events.neutral, np.nan, rng.normal(each.shift, 1 / abs(each.scale or 1), len(events.pt))
            ).astype("f4")
            for name, each in model.blueprint.inputs.items()
        }
        events = replace(events, columns=made_up, detector=model.blueprint.detector)
        difference = float(np.abs(np.subtract(OnnxWeighter(staged)(events), model(events))).max())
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
