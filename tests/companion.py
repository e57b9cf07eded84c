# SPDX-License-Identifier: GPL-3.0-or-later
"""Building and running flowgraphs as GNU Radio Companion does."""

import functools
import inspect
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from gnuradio import gr
from gnuradio.grc.core.platform import Platform

ROOT = Path(__file__).parent.parent
DESCRIPTORS = Path(os.environ["GRC_BLOCKS_PATH"].split(os.pathsep)[0])  # from ctest or ./run
SCRATCH = tempfile.TemporaryDirectory()


@functools.cache
def platform():
    options = {"name": "test", "version": gr.version(), "prefs": gr.prefs()}
    if "install_prefix" in inspect.signature(Platform.Config).parameters:  # 3.10.12, not 3.10.5
        options["install_prefix"] = gr.prefix()
    made = Platform(**options)
    made.build_library()
    return made


def run_python(*arguments, folder):
    """Standard output of a Python process that has no screen and a home of its own."""
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": SCRATCH.name}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
