"""The product's settings, on a data folder that is thrown away."""

import os
import tempfile

_data = tempfile.TemporaryDirectory(prefix="parley-tests-")
os.environ["PARLEY_DATA_DIR"] = _data.name

from chatapp.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
