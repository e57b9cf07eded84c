# SPDX-License-Identifier: GPL-3.0-or-later
"""Loads the compiled extension, or says why it does not fit here and what to do."""

import importlib
import json
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
REBUILD = "rebuild gr-robust in an empty build folder and install it again"


def _load() -> None:
    try:
        built = json.loads((FOLDER / "built_for.json").read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise ImportError(f"{FOLDER} is not a built gr-robust. Use ./run python.") from None
    ours = f"gr-robust in {FOLDER} was built for"

    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    if python != built["python"]:
        raise ImportError(
            f"{ours} Python {built['python']}, but this is Python {python}. "
            f"Run {built['interpreter']}, or {REBUILD}."
        )

    try:
        gr = importlib.import_module("gnuradio.gr")
    except ImportError as error:
        raise ImportError(
            f"{ours} GNU Radio {built['gnuradio']}, which {sys.executable} cannot import "
            f"({error}). Install GNU Radio, and run {built['interpreter']} or a virtual "
            "environment made from it with --system-site-packages."
        ) from error

    # Checked before loading: two releases of GNU Radio in one process can crash it.
    release = f"{gr.major_version()}.{gr.api_version()}.{gr.minor_version()}"
    if release != built["gnuradio"]:
        raise ImportError(
            f"{ours} GNU Radio {built['gnuradio']}, but this is GNU Radio {release}. "
            f"Please {REBUILD}."
        )

    try:
        importlib.import_module("._robust", __package__)
    except ImportError as error:
        raise ImportError(
            f"gr-robust in {FOLDER} does not load ({error}). With the compiler and the "
            f"pybind11 that GNU Radio was built with, {REBUILD}."
        ) from error


_load()
