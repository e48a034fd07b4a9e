"""Writing an ONNX graph from a checkpoint, one tensor at a time, so that no whole model is ever in memory."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

RUNTIME = "com.microsoft"
"""The domain of onnxruntime's own fused operators."""

# A scale for each small block of weights and of activations. One for a whole tensor is ruined by a few outliers.
BLOCK = 64
INT8_ARITHMETIC = 4
ALIGNMENT = 64

Floats = NDArray[np.float32]


class Checkpoint:
    def __init__(self, path: Path) -> None:
        # numpy can read bfloat16 because importing onnx has registered it.
        self._tensors = safe_open(path, "numpy", backend="pread")
        self._names = set(self._tensors.keys())  # type: ignore[no-untyped-call]

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self._tensors.get_tensor(name), np.float32)  # type: ignore[no-untyped-call]


class Graph:
    """Methods take and return the names of values. The graph is saved when its `with` block ends."""

    def __init__(self, path: Path, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self._path, self._weights_path = path, path.with_suffix(".weights")
        self._graph = onnx.GraphProto(name=path.stem)

    def __enter__(self) -> Self:
        self._weights = self._weights_path.open("wb")
        return self

    def __exit__(self, *error: object) -> None:
        self._weights.close()
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME, 1)]
        onnx.save(helper.make_model(self._graph, opset_imports=opsets, ir_version=10), self._path)

    def input(self, name: str, shape: list[int | str], kind: int = TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str) -> str:
        self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        return name

    def node(self, operator: str, *inputs: str, outputs: tuple[str, ...] = (), **attributes: Any) -> str:
        """Adds an operator and returns its first output. `outputs` names any further ones."""
        name = f"{operator}.{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, inputs, [name, *outputs], **attributes))
        return name

    def integers(self, *values: int) -> str:
        name = f"integers.{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.array(values, np.int64), name))
        return name

    def tensor(self, values: NDArray[Any]) -> str:
        tensor = self._graph.initializer.add(
            name=f"tensor.{len(self._graph.initializer)}",
            data_type=helper.np_dtype_to_tensor_dtype(values.dtype),
            dims=values.shape,
            data_location=TensorProto.EXTERNAL,
        )
        self._weights.write(bytes(-self._weights.tell() % ALIGNMENT))
        place = {"location": self._weights_path.name, "offset": self._weights.tell(), "length": values.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(values.tobytes())
        return str(tensor.name)

    def parameter(self, name: str) -> str:
        return self.tensor(self.checkpoint[name])

    def linear(self, x: str, layer: str) -> str:
        """The checkpoint's linear layer of that name, with 8-bit weights."""
        weight = self.checkpoint[f"{layer}.weight"]
        rows, columns = weight.shape
        blocks, scales = _quantise(weight)
        y = self.node(
            "MatMulNBits",
            x,
            self.tensor(blocks),
            self.tensor(scales),
            domain=RUNTIME,
            N=rows,
            K=columns,
            bits=8,
            block_size=BLOCK,
            accuracy_level=INT8_ARITHMETIC,
        )
        return self.node("Add", y, self.parameter(f"{layer}.bias")) if f"{layer}.bias" in self.checkpoint else y


def _quantise(weight: Floats) -> tuple[NDArray[np.uint8], Floats]:
    """Blocks of bytes around a zero of 128, and the scale of each block."""
    rows, columns = weight.shape
    blocks = np.pad(weight, [(0, 0), (0, -columns % BLOCK)]).reshape(rows, -1, BLOCK)
    scales = np.maximum(blocks.max(axis=2), -blocks.min(axis=2)).clip(min=1e-12) / 127
    blocks /= scales[..., None]
    blocks += 128
    return blocks.round(out=blocks).astype(np.uint8), scales
