# SPDX-License-Identifier: GPL-3.0-or-later
"""Starts GRC's programs for a pip install, whose blocks and Python they would not find."""

import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path


def _run(name: str) -> int:
    program = shutil.which(name)
    if program is None:
        sys.exit(f"{name} is not on PATH. Install GNU Radio Companion.")
    block = next(file for file in metadata.files("gr-robust") or [] if file.match("*.block.yml"))
    folders = [str(Path(block.locate()).resolve().parent), os.environ.get("GRC_BLOCKS_PATH")]
    os.environ["GRC_BLOCKS_PATH"] = os.pathsep.join(filter(None, folders))
    return subprocess.call([sys.executable, program, *sys.argv[1:]])


def companion() -> int:
    return _run("gnuradio-companion")


def grcc() -> int:
    return _run("grcc")
