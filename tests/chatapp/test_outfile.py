import errno

import pytest
from django.core.management import CommandError

from chatapp.outfile import replacing


def test_a_write_that_fails_leaves_the_older_file_and_nothing_else(tmp_path):
    with replacing(path := tmp_path / "site.zip") as output:
        output.write(b"Whole")
    with pytest.raises(CommandError, match="No space"), replacing(path):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("site.zip", b"Whole")]
