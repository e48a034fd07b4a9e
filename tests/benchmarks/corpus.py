"""A seeded history of any size, as a ChatGPT export."""

import json
import random
import uuid
import zipfile
from itertools import accumulate

_random = random.Random(5)
SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
# By rank: the first is in nearly every message, and the last in a few dozen.
WORDS = list(dict.fromkeys("".join(_random.choices(SYLLABLES, k=2 + rank % 3)) for rank in range(60_000)))
WORDS[300::500] = ["".join(chr(_random.randrange(0x4E00, 0x5200)) for _ in range(4)) for _ in WORDS[300::500]]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
# A real export is mostly bookkeeping.
_METADATA = {"model_slug": "gpt", "request_id": "0" * 36, "finish_details": {"type": "stop"}, "padding": "x" * 1200}


def words(count):
    return " ".join(_random.choices(WORDS, cum_weights=_ZIPF, k=count))


def reply():
    return f"{words(50)}.\n\n- **{words(2)}** {words(14)}\n- {words(14)}\n\n{words(40)}."


def conversation(title, length, began):
    mapping, parent = {}, None
    for number in range(length):
        role, text = ("assistant", reply()) if number % 2 else ("user", words(20))
        message = {"author": {"role": role}, "create_time": began + number, "metadata": _METADATA}
        key = str(uuid.UUID(int=_random.getrandbits(128)))
        mapping[key] = {
            "id": key,
            "parent": parent,
            "message": {**message, "content": {"content_type": "text", "parts": [text]}},
        }
        parent = key
    return {"id": parent, "title": title, "update_time": began + length, "current_node": parent, "mapping": mapping}


def write(path, lengths):
    """A zip with conversations of these lengths, the newest first. Gives the size of its JSON."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("conversations.json", "w", force_zip64=True) as file:
            for number, length in enumerate(lengths):
                chat = conversation(f"{length}: {words(4)}", length, 1_790_000_000 - number * 10_000)
                file.write((b"," if number else b"[") + json.dumps(chat).encode())
            file.write(b"]")
        return archive.getinfo("conversations.json").file_size
