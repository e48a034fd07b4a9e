"""The built-in models for tests: downloaded and converted once for a machine, and not once for each run."""

from contextlib import suppress
from pathlib import Path

import platformdirs


def link_models(data_dir: Path) -> None:
    """Point `<data_dir>/models` at the shared cache. The connector's own lock lets parallel tests fill it."""
    cache = platformdirs.user_cache_path("parley-tests") / "models"
    cache.mkdir(parents=True, exist_ok=True)
    data_dir.mkdir(parents=True, exist_ok=True)
    link = data_dir / "models"
    with suppress(FileExistsError):
        link.symlink_to(cache, target_is_directory=True)
    if not link.samefile(cache):
        raise FileExistsError(f"{link} is already in use. Link the models before the first reply.")
