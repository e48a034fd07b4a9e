"""The catalog to and from a TOML document."""

from chatapp.catalog.document.applying import apply
from chatapp.catalog.document.dumping import audited, dump, quotas

__all__ = ["apply", "audited", "dump", "quotas"]
