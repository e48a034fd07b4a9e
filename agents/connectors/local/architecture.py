"""The shape of a model, read from its `config.json`. Fields have that file's names and defaults.

The `Literal` types say what the graphs implement, so a model that needs anything else is refused and not run wrongly.
"""

from pathlib import Path
from typing import Literal

import msgspec

from agents.errors import BackendError, Cause

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "model.safetensors"


class Rope(msgspec.Struct, frozen=True):
    rope_theta: float
    rope_type: Literal["default"] = "default"


class Decoder(msgspec.Struct, frozen=True):
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int
    max_position_embeddings: int
    head_dim: int | None = None
    rms_norm_eps: float = 1e-6
    rope_theta: float = 10_000
    rope_parameters: Rope | None = None
    rope_scaling: None = None
    hidden_act: Literal["silu"] = "silu"
    model_type: Literal["llama"] = "llama"

    @property
    def head_size(self) -> int:
        return self.head_dim or self.hidden_size // self.num_attention_heads

    @property
    def rope(self) -> Rope:
        return self.rope_parameters or Rope(self.rope_theta)


class Encoder(msgspec.Struct, frozen=True):
    hidden_size: int
    num_attention_heads: int
    image_size: int
    patch_size: int
    num_hidden_layers: int = 12
    layer_norm_eps: float = 1e-6
    hidden_act: Literal["gelu_pytorch_tanh"] = "gelu_pytorch_tanh"

    @property
    def patches_a_side(self) -> int:
        return self.image_size // self.patch_size


class Llama(Decoder, frozen=True):
    """A text model, such as SmolLM2."""

    @property
    def decoder(self) -> Decoder:
        return self


class Idefics(msgspec.Struct, frozen=True):
    """A vision encoder before a Llama decoder, such as SmolVLM."""

    decoder: Decoder = msgspec.field(name="text_config")
    encoder: Encoder = msgspec.field(name="vision_config")
    image_token_id: int
    scale_factor: int

    @property
    def tokens_per_image(self) -> int:
        return (self.encoder.patches_a_side // self.scale_factor) ** 2


class _Family(msgspec.Struct):
    model_type: Literal["llama", "idefics3"]


def read_architecture(folder: Path) -> Llama | Idefics:
    config = (folder / CONFIG).read_bytes()
    try:
        if msgspec.json.decode(config, type=_Family).model_type == "llama":
            return msgspec.json.decode(config, type=Llama)
        return msgspec.json.decode(config, type=Idefics)
    except msgspec.DecodeError as error:
        supported = "Only models built like SmolLM2 (llama) or SmolVLM (idefics3) run here"
        raise BackendError(Cause.SETUP, f"This architecture is not supported. {supported}. {CONFIG}: {error}") from None
