"""The graph of a Llama decoder: embeddings in, the last position's logits out."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from onnx import TensorProto

from agents.connectors.local.architecture import Decoder
from agents.connectors.local.graph import RUNTIME, Checkpoint, Graph

GRAPH = "decoder.onnx"
EMBEDDINGS = "embeddings.npy"


def write_decoder(shape: Decoder, checkpoint: Checkpoint, prefix: str, folder: Path) -> Iterator[None]:
    """Yields after each layer."""
    # Tokens are looked up outside the graph, so that an image's embeddings can take their place.
    np.save(folder / EMBEDDINGS, checkpoint[f"{prefix}.embed_tokens.weight"].astype(np.float16))

    with Graph(folder / GRAPH, checkpoint) as graph:
        x = graph.input("embeddings", [1, "new", shape.hidden_size])
        positions = [
            graph.input("last_position", [1], TensorProto.INT32),
            graph.input("length", [], TensorProto.INT32),
            *_rotations(graph, shape),
        ]
        for index in range(shape.num_hidden_layers):
            layer = f"{prefix}.layers.{index}"
            normal = _normalise(graph, shape, x, f"{layer}.input_layernorm")
            x = graph.node("Add", x, _attend(graph, shape, normal, f"{layer}.self_attn", index, positions))
            normal = _normalise(graph, shape, x, f"{layer}.post_attention_layernorm")
            x = graph.node("Add", x, _feed_forward(graph, normal, f"{layer}.mlp"))
            yield

        last = _normalise(graph, shape, graph.node("Gather", x, graph.integers(-1), axis=1), f"{prefix}.norm")
        head = "lm_head" if "lm_head.weight" in checkpoint else f"{prefix}.embed_tokens"
        graph.output(graph.linear(last, head))


def _rotations(graph: Graph, shape: Decoder) -> list[str]:
    frequencies = shape.rope.rope_theta ** -(np.arange(0, shape.head_size, 2) / shape.head_size)
    angles = np.outer(np.arange(shape.max_position_embeddings), frequencies)
    return [graph.tensor(table.astype(np.float32)) for table in (np.cos(angles), np.sin(angles))]


def _normalise(graph: Graph, shape: Decoder, x: str, layer: str) -> str:
    return graph.node("SimplifiedLayerNormalization", x, graph.parameter(f"{layer}.weight"), epsilon=shape.rms_norm_eps)


def _attend(graph: Graph, shape: Decoder, x: str, layer: str, index: int, positions: list[str]) -> str:
    caches = [f"keys.{index}", f"values.{index}"]
    attended = graph.node(
        "GroupQueryAttention",
        *[graph.linear(x, f"{layer}.{part}_proj") for part in "qkv"],
        *[graph.input(f"past.{name}", [1, shape.num_key_value_heads, "capacity", shape.head_size]) for name in caches],
        *positions,
        outputs=tuple(graph.output(f"present.{name}") for name in caches),
        domain=RUNTIME,
        num_heads=shape.num_attention_heads,
        kv_num_heads=shape.num_key_value_heads,
        do_rotary=1,
    )
    return graph.linear(attended, f"{layer}.o_proj")


def _feed_forward(graph: Graph, x: str, layer: str) -> str:
    gate = graph.linear(x, f"{layer}.gate_proj")
    gate = graph.node("Mul", gate, graph.node("Sigmoid", gate))
    return graph.linear(graph.node("Mul", gate, graph.linear(x, f"{layer}.up_proj")), f"{layer}.down_proj")
