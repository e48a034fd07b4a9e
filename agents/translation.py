"""The framework speaks English. Whatever shows its fixed texts may look each of them up in a catalog."""


def translatable(text: str) -> str:
    """The text as it is. Import this as `_`, the name by which `xgettext` finds what to put in a catalog."""
    return text
