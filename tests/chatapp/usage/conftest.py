import tomllib

import pytest

from chatapp.catalog import document


@pytest.fixture
def configure(catalog):
    return lambda toml: document.apply(tomllib.loads(toml))
