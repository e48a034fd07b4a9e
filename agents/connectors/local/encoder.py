"""The graphs of SmolVLM's vision encoder: pixels in, embeddings for the decoder out.

An image takes seconds. Each layer is a graph of its own, so that a reply can stop, or give way, between them.
"""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from agents.connectors.local.architecture import Encoder, Idefics
from agents.connectors.local.graph import RUNTIME, Checkpoint, Floats, Graph
from agents.errors import BackendError, Cause

PREFIX = "model.vision_model"


def stages(shape: Encoder, folder: Path) -> list[Path]:
    """The graphs in the order in which they run. Each has one input, `x`, and one output."""
    return [folder / f"encoder-{index}.onnx" for index in range(shape.num_hidden_layers + 2)]


def pixels(shape: Encoder, data: bytes) -> Floats:
    """The first stage's input: the image on white, stretched to a square, with values from -1 to 1."""
    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP"]) as image:
            square = image.convert("RGBA").resize((shape.image_size, shape.image_size), Image.Resampling.LANCZOS)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise BackendError(Cause.REJECTED, "An image is not a readable PNG, JPEG or WebP file.") from error
    opaque = Image.alpha_composite(Image.new("RGBA", square.size, "white"), square).convert("RGB")
    return np.asarray(opaque, np.float32).transpose(2, 0, 1)[None] / np.float32(127.5) - 1


def write_encoder(model: Idefics, checkpoint: Checkpoint, folder: Path) -> Iterator[None]:
    """Yields after each layer."""
    shape = model.encoder
    first, *layers, last = stages(shape, folder)
    patches: list[int | str] = [1, shape.patches_a_side**2, shape.hidden_size]
    with Graph(first, checkpoint) as graph:
        graph.output(_embed(graph, shape, graph.input("x", [1, 3, shape.image_size, shape.image_size])))
    for index, path in enumerate(layers):
        with Graph(path, checkpoint) as graph:
            graph.output(_layer(graph, shape, graph.input("x", patches), f"{PREFIX}.encoder.layers.{index}"))
        yield
    with Graph(last, checkpoint) as graph:
        graph.output(_project(graph, model, graph.input("x", patches)))


def _embed(graph: Graph, shape: Encoder, x: str) -> str:
    kernel = [graph.parameter(f"{PREFIX}.embeddings.patch_embedding.{part}") for part in ("weight", "bias")]
    x = graph.node("Conv", x, *kernel, strides=[shape.patch_size] * 2)
    x = graph.node("Transpose", graph.node("Reshape", x, graph.integers(1, shape.hidden_size, -1)), perm=[0, 2, 1])
    return graph.node("Add", x, graph.parameter(f"{PREFIX}.embeddings.position_embedding.weight"))


def _layer(graph: Graph, shape: Encoder, x: str, layer: str) -> str:
    normal = _normalise(graph, shape, x, f"{layer}.layer_norm1")
    projections = [graph.linear(normal, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
    attended = graph.node("MultiHeadAttention", *projections, domain=RUNTIME, num_heads=shape.num_attention_heads)
    x = graph.node("Add", x, graph.linear(attended, f"{layer}.self_attn.out_proj"))
    wide = graph.linear(_normalise(graph, shape, x, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1")
    return graph.node("Add", x, graph.linear(graph.node("Gelu", wide, approximate="tanh"), f"{layer}.mlp.fc2"))


def _project(graph: Graph, model: Idefics, x: str) -> str:
    """Each small square of neighbouring patches becomes one token."""
    shape, side = model.encoder, model.scale_factor
    squares = shape.patches_a_side // side
    x = _normalise(graph, shape, x, f"{PREFIX}.post_layernorm")
    x = graph.node("Reshape", x, graph.integers(squares, side, squares, side * shape.hidden_size))
    x = graph.node("Reshape", graph.node("Transpose", x, perm=[0, 2, 1, 3]), graph.integers(squares**2, -1))
    return graph.linear(x, "model.connector.modality_projection.proj")


def _normalise(graph: Graph, shape: Encoder, x: str, layer: str) -> str:
    parameters = [graph.parameter(f"{layer}.{part}") for part in ("weight", "bias")]
    return graph.node("LayerNormalization", x, *parameters, epsilon=shape.layer_norm_eps)
