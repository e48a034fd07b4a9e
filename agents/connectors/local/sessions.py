"""A graph, ready to run on all cores but one."""

import os
from pathlib import Path

import onnxruntime

MAX_THREADS = 4


def session(path: Path) -> onnxruntime.InferenceSession:
    cores = os.process_cpu_count() or 1
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = max(1, min(cores - 1, MAX_THREADS))
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
