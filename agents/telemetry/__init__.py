"""OpenTelemetry spans and metrics. None of it is imported until the environment or a caller asks for it."""

import os
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agents.telemetry.spans import Telemetry


def exporter_for(signal: str) -> str:
    """`TRACES` or `METRICS`. Unlike the SDK's default, nothing is sent to localhost unless a variable says so."""
    if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return "none"
    has_endpoint = any(os.environ.get(f"OTEL_EXPORTER_OTLP_{part}ENDPOINT") for part in ("", f"{signal}_"))
    return os.environ.get(f"OTEL_{signal}_EXPORTER", "").strip().lower() or ("otlp" if has_endpoint else "none")


@cache
def from_environment() -> Telemetry | None:
    """What the standard variables ask for, if anything. Raises `ValueError` if that cannot be had."""
    if exporter_for("TRACES") == exporter_for("METRICS") == "none":
        return None
    try:
        from agents.telemetry.export import start
    except ImportError:
        raise ValueError("The OTEL_ variables need Parley's `telemetry` extra: pip install '.[telemetry]'.") from None
    return start()
