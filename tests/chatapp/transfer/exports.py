"""Small exports in each product's shape, and a way to import them."""

import json
import zipfile
from io import BytesIO, StringIO

from django.core.management import call_command


def node(text, parent, role="assistant", *, time=None, content=None, **fields):
    content = content or {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "create_time": time, "content": content, **fields}}


def chatgpt(*texts, id="c1", title="Talk", **fields):
    """A conversation of alternating questions and answers, whose nodes are named by their numbers."""
    mapping = {
        str(n): node(text, str(n - 1) if n else None, "assistant" if n % 2 else "user") for n, text in enumerate(texts)
    }
    return {"id": id, "title": title, "mapping": mapping, "current_node": str(len(texts) - 1), **fields}


def zipped(files):
    with zipfile.ZipFile(output := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return output.getvalue()


def unzipped(data):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def run_import(user, path):
    call_command("import_chats", user.username, path, stdout=(output := StringIO()))
    return output.getvalue()
