"""The key file. Its first line is the key, and any others are older ones, which only decrypt."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def new() -> str:
    return secrets.token_urlsafe(50)


def read_or_create(path: Path) -> list[str]:
    """Processes that start together all get the same keys, and never half of one."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(new(), file=draft, flush=True)
            path.hardlink_to(draft.name)
    if not (keys := path.read_text().strip().splitlines()):
        raise SystemExit(f"{path} is empty. Put the key back, or delete the file and enter every secret again.")
    return keys


def write(path: Path, keys: list[str]) -> None:
    """The file is whole after a crash, and is on the disk before anything is sealed under a new key."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        print(*dict.fromkeys(keys), sep="\n", file=draft, flush=True)
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
    if os.name == "posix":
        os.fsync(folder := os.open(path.parent, os.O_RDONLY))
        os.close(folder)
