# SPDX-License-Identifier: GPL-3.0-or-later
"""The command line."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import scenes

# A child starts with its parent's peak memory, so a small parent stands between.
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)
LARGE_BYTES = 2 * 10**9


def run(folder: Path, label: str, words: str, *shown: str) -> None:
    command = [sys.executable, "-m", "gnuradio.robust", *words.split(), "--json", "--force"]
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", PEAK_MEMORY, *command], cwd=folder, capture_output=True, check=True
    )
    seconds, result = time.perf_counter() - start, json.loads(done.stdout)
    megabytes = int(done.stderr.split()[-1]) / (1e6 if sys.platform == "darwin" else 1e3)
    quality = ", ".join(f"{key} {result[key]:.4g}" for key in shown)
    print(f"  {label:46}{seconds:9.2f} s {megabytes:6.0f} MB  {quality}".rstrip(), flush=True)


def write_repeated(path: Path, samples: Any, size: int) -> None:
    with path.open("wb") as file:
        for _ in range(max(size // samples.nbytes, 1)):
            file.write(samples.data)


def run_all() -> None:
    """wall time and peak memory; the large runs need 4 GB in the temporary folder"""
    link, antennas = scenes.link(sps=4), scenes.mixture(2, 65536, 30)[0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "sent.npy", link.frames[0])
        for label, size in (("small", 0), ("2 GB", LARGE_BYTES)):
            write_repeated(folder / "a.cf32", link.samples, size)
            run(folder, f"analyze, {label}", "analyze a.cf32")
            words = "equalize a.cf32 --sps 4 --training sent.npy --training-length 128"
            run(folder, f"equalize, {label}", words, "evm_db", "symbol_errors")
            for file, row in zip(("a.cf32", "b.cf32"), antennas, strict=True):
                write_repeated(folder / file, row, size // 2)
            run(folder, f"separate, {label}", "separate a.cf32 b.cf32", "num_sources")
        for words in ("demo", "sweep --workers 1", "reproduce --workers 1"):
            run(folder, words.split()[0], words)
