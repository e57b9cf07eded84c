# SPDX-License-Identifier: GPL-3.0-or-later
"""Options that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..recordings import FORMATS, STANDARD_INPUT

Number = TypeVar("Number", int, float)


def within(low: Number, high: Number) -> Callable[[str], Number]:
    """An argparse type for numbers of the limits' own type."""

    def number(text: str) -> Number:
        value = type(low)(text)
        if not low <= value <= high:
            raise ArgumentTypeError(f"must be from {low:g} to {high:g}, not {text}")
        return value

    return number


positive = within(math.ulp(1.0), 1e15)


def recording_path(text: str) -> Path:
    return STANDARD_INPUT if text == "-" else Path(text)


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=within(0, 2**63), default=0, help="default: 0")


def add_output(parser: ArgumentParser, files: str) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="NAME", help=f"write {files}; default: a free name"
    )


def add_workers(parser: ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--workers", type=within(1, 1024), help="local processes; default: one for each core"
    )
    where.add_argument("--dask", metavar="ADDRESS", help="run on this Dask scheduler instead")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=FORMATS, help="default: by the file's extension or header"
    )
    parser.add_argument(
        "--channels",
        choices=("iq", "real"),
        help="what real channels are; default: iq for stereo audio, real for SigMF",
    )


def add_recording(parser: ArgumentParser) -> None:
    """One channel of one file."""
    parser.add_argument("file", type=recording_path, metavar="FILE", help="- is standard input")
    add_format(parser)
    parser.add_argument("--channel", type=within(0, 63), metavar="N", help="of several, from 0")
