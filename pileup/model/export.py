"""A model's pipeline as one ONNX file, and that file as a Weighter."""

import logging
import math
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import onnxscript.optimizer
import torch
from torch import Tensor, nn

from pileup import __version__
from pileup.detector import Detector
from pileup.errors import PileupError
from pileup.events import MIN_SCORED_PT, Array, Events, Vertex, Weights
from pileup.model.model import Model
from pileup.nn.columns import PLAIN, Selection
from pileup.nn.search import ExportedSearch
from pileup.pdg import CODES, kind_of
from pileup.weighter import Weighter

FORMAT_VERSION = 2
INPUTS = ("pt", "eta", "phi", "charge", "pdg_id", "vertex")  # then the model's named columns
_OPSET, _IR_VERSION = 18, 8  # the newest that ONNX Runtime 1.14, in CMSSW 13, reads


class Standalone(nn.Module):
    """From one event's columns, as a framework has them."""

    def __init__(self, model: Model, detector: Detector, columns: Sequence[str]) -> None:
        super().__init__()
        self.model, self.network, self.detector, self.columns = model, model.network, detector, columns

    def forward(self, *given: Tensor) -> tuple[Tensor, ...]:
        padding = ExportedSearch.PADDING
        measured = (given[0] + given[1] + given[2]).abs() < math.inf
        table = nn.functional.pad(torch.where(measured, torch.stack(given), 0), (padding, 0))
        pt, eta, phi, charge, pdg_id, vertex, *named = table.unbind()
        phi = torch.where(phi > math.pi, phi - 2 * math.pi, phi)
        vertex = torch.where((vertex == 0) | (vertex == 1), vertex, float(Vertex.UNASSOCIATED))
        vertex = torch.where(charge == 0, float(Vertex.NEUTRAL), vertex)
        columns = pt, eta, phi, charge, kind_of(pdg_id, charge != 0).float(), vertex, *named
        event = (torch.arange(pt.shape[0]) >= padding).long()
        offsets = nn.functional.pad(torch.stack([(1 - event).sum(), torch.ones_like(event).sum()]), (1, 0))
        p = self.model.columns(dict(zip((*PLAIN, *self.columns), columns, strict=True)), event, offsets, self.detector)
        tracks = p.sums(Selection(vertex=("oc",), min_pt=MIN_SCORED_PT, margin=0).mask(p))[0]
        answers = self.model.answers(p, 1 + tracks / p.detector.tracks_per_collision, ExportedSearch())
        return tuple(answers[name][padding:] for name in Weights.NAMES)


def write_onnx(model: Model, path: Path, detector: Detector, columns: Sequence[str]) -> None:
    """The file serves one detector, and takes these of the model's named columns."""
    names, particles = (*INPUTS, *columns), torch.export.Dim("particles")
    for chatty in "torch.onnx", "onnx_ir", "onnxscript", "torch.export", "torch.fx":
        logging.getLogger(chatty).setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            program = torch.onnx.export(
                Standalone(model, detector, columns).eval(),
                tuple(torch.ones(50) for _ in names),
                input_names=names,
                output_names=Weights.NAMES,
                dynamic_shapes=(({0: particles},) * len(names),),
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
                optimize=False,  # its rewriting takes as long as all else, and ONNX Runtime does the same on loading
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise PileupError(
            f"A {model.blueprint.model} cannot be exported, for one of its operations: {cause}"
        ) from error
    assert program is not None
    onnxscript.optimizer.fold_constants(program.model)
    onnxscript.optimizer.remove_unused_nodes(program.model)
    proto = program.model_proto
    proto.ir_version = _IR_VERSION
    for part in (proto.graph, *proto.graph.node, *proto.graph.value_info):
        del part.metadata_props[:]  # stack traces, with the exporting machine's paths
    notes = {
        "format_version": FORMAT_VERSION,
        "pileup_version": __version__,
        "recipe": model.blueprint.model_dump_json(),
        "detector": detector.model_dump_json(),
    }
    onnx.helper.set_model_props(proto, {name: str(value) for name, value in notes.items()})
    onnx.checker.check_model(proto)
    path.write_bytes(proto.SerializeToString())


def onnx_inputs(event: Events, names: Sequence[str] = INPUTS) -> dict[str, Array]:
    """What a caller passes for one event."""
    codes = np.array(CODES)[event.column("kind")]
    return {name: (codes if name == "pdg_id" else event.column(name)).astype(np.float32) for name in names}


class OnnxWeighter(Weighter):
    """Runs an exported file in ONNX Runtime, one event at a time."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        self.name = Path(path).name
        self.session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        self.inputs = [each.name for each in self.session.get_inputs()]

    def __call__(self, events: Events, /) -> Weights:
        answers = [self.session.run(None, onnx_inputs(events[i : i + 1], self.inputs)) for i in range(len(events))]
        return Weights(*np.concatenate(answers, axis=1))
