# SPDX-License-Identifier: GPL-3.0-or-later
"""The receiver blocks by name."""

from typing import Any

from . import _robust

RECEIVERS = ("detector", "mccc", "crls", "clms", "lad")


def make_receiver(
    name: str,
    constellation: Any,
    training: Any,
    sps: int,
    num_taps: int,
    num_feedback_taps: int = 0,
) -> Any:
    """The detector has no taps."""
    if str(name) not in RECEIVERS:
        raise ValueError(f"receiver must be one of {', '.join(RECEIVERS)}, not {name}")
    if name == "detector":
        return _robust.sequence_detector(sps, constellation, training)
    make = getattr(_robust, f"{name}_equalizer")
    return make(num_taps, sps, constellation, training, num_feedback_taps=num_feedback_taps)
