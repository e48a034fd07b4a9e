"""Asking the built-in model, and making things to ask it with."""

import asyncio
import io
import json
import shutil

import numpy as np
import PIL.Image
import pytest
from safetensors.numpy import save_file

from agents import BackendError, Image, Message, Options, Request, Text, fold
from agents.connectors.local import SMALLEST_MODEL, Local

STORY = "Write a very long story about a dragon."


def stream(*messages, model=SMALLEST_MODEL, instructions="", connector=None, temperature=0, **options):
    messages = tuple(Message.user(m) if isinstance(m, str) else m for m in messages)
    options = Options(temperature=temperature, **options)
    return (connector or Local())(
        Request(messages=messages, model=str(model), instructions=instructions, options=options)
    )


async def updates(*messages, **settings):
    return [update async for update in stream(*messages, **settings)]


async def ask(*messages, **settings):
    return fold(Message("assistant"), await updates(*messages, **settings))


async def refusal(*messages, **settings):
    with pytest.raises(BackendError) as raised:
        await ask(*messages, **settings)
    return raised.value


async def first_word(reply):
    while not isinstance(update := await anext(reply), Text):
        pass
    return update


async def eventually(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


def picture(colour, kind="png"):
    file = io.BytesIO()
    PIL.Image.new("RGB", (300, 200), colour).save(file, kind)
    return Image(data=file.getvalue(), media_type=f"image/{kind}", name=f"picture.{kind}")


def write_toy_model(folder, tokenizer):
    width = 32
    config = {
        "model_type": "llama",
        "hidden_size": width,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "max_position_embeddings": 512,
    }
    linear = [f"self_attn.{part}_proj" for part in "qkvo"] + [f"mlp.{part}_proj" for part in ("gate", "up", "down")]
    shapes = {"embed_tokens": (49152, width), "norm": width}
    shapes |= {f"layers.0.{name}": (width, width) for name in linear}
    shapes |= {f"layers.0.{name}_layernorm": width for name in ("input", "post_attention")}
    random = np.random.default_rng(0)
    weights = {f"model.{name}.weight": random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
    return folder
