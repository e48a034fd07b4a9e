"""Where Parley keeps what it stores."""

import os
from pathlib import Path

import platformdirs


def data_dir() -> Path:
    """The folder that holds all state, created for its owner's eyes only if it is not there yet."""
    folder = Path(os.environ.get("PARLEY_DATA_DIR") or platformdirs.user_data_dir("parley")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
