"""`make bench-peers`: Parley, Chainlit and Open WebUI in turn, as a table with the ratios, and a chart."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

from chart import chart

HERE = Path(__file__).resolve().parent
QUICK = ["startup", "short", "long", "short", "history", "short"]  # `short` is the briefest, and so the noisiest.
# The crowds come last, since a peer may not recover from them.
SLOW = {
    "Parley": ["page", "drop", "kill", "users200", "markdown", "equipped", "capacity"],
    "Chainlit": ["page", "drop", "kill", "capacity", "users200", "markdown"],
    "Open WebUI": ["page", "drop", "kill", "capacity", "users200"],
}
# A scenario, its figure, a label, and the peer that Parley's is divided by.
FIGURES = [
    ("short", "cpu_ms_per_turn", "CPU per 20-token turn, ms", "Chainlit"),
    ("short", "ttft_p50_ms", "First token, ms", "Chainlit"),
    ("long", "cpu_ms_per_turn", "CPU for an 8,000-token reply, ms", "Chainlit"),
    ("history", "ttft_p50_ms", "First token after 1,000 messages, ms", "Open WebUI"),
    ("users200", "cpu_us_per_token", "200 users: CPU per token, µs", "Chainlit"),
    ("users200", "total_p95_s", "200 users: p95 for an 8 s reply, s", "Chainlit"),
    ("users200", "complete", "200 users: turns complete", None),
    ("markdown", "cpu_us_per_token", "200 users, Markdown: CPU per token, µs", "Chainlit"),
    ("markdown", "total_p95_s", "200 users, Markdown: p95, s", "Chainlit"),
    ("capacity", "replies", "Most live replies on time", "Chainlit"),
    ("startup", "start_s", "Start to first answer, s", "Chainlit"),
    ("startup", "rss_mib", "Idle memory, MiB", "Chainlit"),
    ("page", "js_css_bytes", "Script and style served, bytes", "Chainlit"),
    ("drop", "gap_while_streaming", "Words missing after a dropped socket", None),
    ("kill", "tokens_before", "Words shown before `kill -9`", None),
    ("kill", "tokens_after_later_reload", "Words shown after the restart", None),
    ("equipped", "cpu_ms_per_turn", "Equipped agent: CPU per turn, ms", None),
    ("equipped", "ttft_p50_ms", "Equipped agent: first token, ms", None),
    ("equipped", "crowd_cpu_us_per_token", "Equipped agent, 200 users: CPU per token, µs", None),
    ("equipped", "crowd_total_p95_s", "Equipped agent, 200 users: p95, s", None),
]
CHARTED = [0, 1, 2, 9, 10, 11]


def measure(entry, venv, scenarios):
    """A scenario that fails has no figures, and its line says why."""
    command = [sys.executable, HERE / "run.py", entry, "--venv", venv, *scenarios]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout.splitlines()
    print(*lines, sep="\n", file=sys.stderr)
    return list(map(json.loads, lines))


def summary(results, scenario, key):
    values = [result[key] for result in results if result["scenario"] == scenario and key in result]
    return statistics.median_low(values) if values else None


def shown(value):
    if isinstance(value, int | float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return value or ""


def report(results, chart_path):
    print("| |", " | ".join(results), "| Ratio |\n|---|--:|--:|--:|--:|")
    rows = []
    for scenario, key, label, rival in FIGURES:
        rows.append((label, values := {name: summary(found, scenario, key) for name, found in results.items()}))
        ratio = f"{values['Parley'] / values[rival]:.2f}" if values["Parley"] and values.get(rival) else ""
        print("|", " | ".join([label, *map(shown, values.values()), ratio]), "|")
    chart_path.write_text(chart([rows[index] for index in CHARTED], shown))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chainlit", help="the virtual environment in which Chainlit is installed")
    parser.add_argument("open_webui", help="that of Open WebUI")
    parser.add_argument("--rounds", type=int, default=3, help="of the quick scenarios")
    parser.add_argument("--chart", type=Path, default=HERE.parents[1] / "docs/benchmarks.svg")
    options = parser.parse_args()
    peers = {
        "Parley": (HERE / "parley.py", sys.prefix),
        "Chainlit": ("chainlit-db", options.chainlit),
        "Open WebUI": (HERE / "open_webui.py", options.open_webui),
    }
    results = {name: [] for name in peers}
    for scenarios in [*[dict.fromkeys(peers, QUICK)] * options.rounds, SLOW]:
        for name, peer in peers.items():
            results[name] += measure(*peer, scenarios[name])
    report(results, options.chart)


if __name__ == "__main__":
    main()
