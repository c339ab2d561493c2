"""Writing a trained network as one ONNX file that names its outputs."""

import json
import logging
import warnings
from typing import Any

import torch

from plansight.domains.training.network import Calibrated
from plansight.runtime.vision.recogniser import FORMAT, METADATA_KEY, VERSION

OPSET, IR_VERSION = 18, 10  # Every onnxruntime that the project allows runs these.


def to_onnx(network: Calibrated, height: int, width: int, about: dict[str, Any]) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It would list each torchvision operator that is absent.
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(2, height, width, 3, dtype=torch.uint8),),
            input_names=["pictures"],
            output_names=["probabilities"],
            dynamic_shapes=({0: "batch"},),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model: Any = program.model_proto
    graph = model.graph
    # The exporter notes stack traces, and with them the paths of the machine that it ran on.
    for part in model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    model.ir_version = IR_VERSION
    model.metadata_props.add(key=METADATA_KEY, value=json.dumps({"format": FORMAT, "version": VERSION} | about))
    return bytes(model.SerializeToString())
