"""The product's settings, on a data folder that is thrown away."""

import gc
import os
import tempfile

gc.set_threshold(10_000)  # As `manage.py` does. These settings are the first of ours that pytest loads.

_data = tempfile.TemporaryDirectory(prefix="parley-tests-")
os.environ["PARLEY_DATA_DIR"] = _data.name

from chatapp.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
