# SPDX-License-Identifier: GPL-3.0-or-later
"""What reproducing a paper gives."""

from typing import Any, NamedTuple

from matplotlib.figure import Figure


class Claim(NamedTuple):
    statement: str
    holds: bool
    evidence: str


class Reproduction(NamedTuple):
    reading: str
    """The choices that the paper leaves open."""
    table: dict[str, Any]
    """Columns of the main figure; the first is its x axis."""
    details: dict[str, Any]
    """The other figures' values."""
    claims: list[Claim]
    figures: list[Figure]
