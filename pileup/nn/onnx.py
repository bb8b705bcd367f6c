"""Export to ONNX, and the exported file as a Weighter."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch

from pileup import __version__
from pileup.events import Array, Events, Weights
from pileup.nn.model import Model
from pileup.nn.standalone import INPUTS, Standalone

FORMAT_VERSION = 1
_OPSET, _IR_VERSION = 18, 8  # the newest that ONNX Runtime 1.14, in CMSSW 13, reads
_PDG_IDS = np.array([130, 11, 13, 22, 211])  # by Kind


def write_onnx(model: Model, path: Path) -> None:
    example = tuple(torch.ones(50) for _ in INPUTS)
    particles = torch.export.Dim("particles")
    for chatty in "torch.onnx", "onnx_ir", "onnxscript":
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            Standalone(model).eval(),
            example,
            input_names=INPUTS,
            output_names=Weights._fields,
            dynamic_shapes=[{0: particles}] * len(INPUTS),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    proto.ir_version = _IR_VERSION
    for part in (proto.graph, *proto.graph.node, *proto.graph.value_info):
        del part.metadata_props[:]  # stack traces, with the exporting machine's paths
    notes = {
        "format_version": FORMAT_VERSION,
        "pileup_version": __version__,
        "recipe": model.blueprint.model_dump_json(),
    }
    onnx.helper.set_model_props(proto, {name: str(value) for name, value in notes.items()})
    onnx.checker.check_model(proto)
    path.write_bytes(proto.SerializeToString())


def onnx_inputs(event: Events) -> dict[str, Array]:
    """What a caller passes for one event."""
    columns = event.pt, event.eta, event.phi, event.charge, _PDG_IDS[event.require_kind()], event.vertex
    return {name: column.astype(np.float32) for name, column in zip(INPUTS, columns, strict=True)}


class OnnxWeighter:
    """Runs an exported file in ONNX Runtime, one event at a time."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        self.session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])

    def __call__(self, events: Events) -> Weights:
        answers = [self.session.run(None, onnx_inputs(events[i : i + 1])) for i in range(len(events))]
        return Weights(*np.concatenate(answers, axis=1))
