import json

import pytest

from tests.chatapp.transfer.exports import run_import


@pytest.fixture
def bring(db, ann, tmp_path):
    """Imports JSON or a file's bytes for Ann, and gives the report."""

    def bring(content, name="export", user=ann):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return run_import(user, tmp_path / name)

    return bring
