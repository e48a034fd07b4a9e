"""`make bench`: Parley and Chainlit in turn, several times, as a table of medians with their ratios."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
FIGURES = [
    ("short", "cpu_ms_per_turn", "CPU per 20-token turn, ms"),
    ("short", "ttft_p50_ms", "Time to the first token, ms"),
    ("long", "cpu_ms_per_turn", "CPU for an 8,000-token reply, ms"),
    ("users200", "cpu_us_per_token", "200 users: CPU per token, µs"),
    ("users200", "total_p95_s", "200 users: p95 for an 8 s reply, s"),
    ("users200", "complete", "200 users: turns complete"),
    ("startup", "start_s", "Start to first answer, s"),
    ("startup", "rss_mib", "Idle memory, MiB"),
    ("page", "js_css_bytes", "Script and style served, bytes"),
    ("drop", "gap_while_streaming", "Words missing after a dropped socket"),
    ("kill", "tokens_before", "Words shown before kill -9"),
    ("kill", "tokens_after_later_reload", "Words shown after the restart"),
]
SCENARIOS = ["startup", "short", "long", "users200", "page", "drop", "kill"]


def measure(peer, venv):
    command = [sys.executable, HERE / "run.py", peer, "--venv", venv, *SCENARIOS]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    print(*lines, sep="\n", file=sys.stderr)
    return {result["scenario"]: result for result in map(json.loads, lines)}


def summary(rounds, scenario, key):
    values = [results[scenario][key] for results in rounds]
    return ", ".join(sorted(set(values))) if isinstance(values[0], str) else statistics.median(values)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chainlit", help="the virtual environment in which Chainlit is installed")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    ours, theirs = [], []
    for _ in range(options.rounds):
        ours.append(measure(HERE / "parley.py", sys.prefix))
        theirs.append(measure("chainlit-db", options.chainlit))
    print("| | Parley | Chainlit | Ratio |\n|---|--:|--:|--:|")
    for scenario, key, label in FIGURES:
        a, b = summary(ours, scenario, key), summary(theirs, scenario, key)
        ratio = "" if isinstance(a, str) or scenario in ("drop", "kill") else f"{a / b:.2f}"
        print(f"| {label} | {a} | {b} | {ratio} |")


if __name__ == "__main__":
    main()
