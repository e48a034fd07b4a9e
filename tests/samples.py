"""Sample inputs that are kept beside the checkout, because some of them are other people's."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def sample(name):
    """The path of a sample file or folder. Without it the test is skipped, except in CI, where it fails."""
    path = SHARED / "samples" / name
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"The sample {name} is not beside this checkout.")
    return path
