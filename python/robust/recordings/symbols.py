# SPDX-License-Identifier: GPL-3.0-or-later
"""Files of known symbols: any format of recording, or text."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import format_of, open_recording

MAX_SYMBOLS = 1_000_000
MAX_TEXT_BYTES = 64 * MAX_SYMBOLS
HEADINGS = (["i", "q"], ["re", "im"], ["real", "imag"])


def read_symbols(path: Path) -> NDArray[Any]:
    """The first MAX_SYMBOLS of them."""
    if format_of(path):
        recording = open_recording(path, channels="real")
        if recording.channels == 2 and not recording.is_complex:
            recording = recording.as_iq_pairs()
        if recording.channels != 1:
            raise ValueError(f"{path}: it must hold one sequence, not {recording.channels}")
        symbols = recording.read(0, min(recording.length, MAX_SYMBOLS))[0]
    else:
        try:
            if path.stat().st_size > MAX_TEXT_BYTES:
                raise ValueError(f"it is over {MAX_TEXT_BYTES} bytes")
            symbols = _parse(path.read_text(encoding="utf-8-sig"))[:MAX_SYMBOLS]
        except UnicodeDecodeError as error:
            raise ValueError(f"{path}: it is not UTF-8 text, nor named .npy or .cf32") from error
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
    if not (symbols.any() and np.abs(symbols).max() < 1e15):
        raise ValueError(f"{path}: the symbols must be finite, and not all zero")
    return np.asarray(symbols, np.complex64)


def _cells(line: str) -> list[str]:
    line = re.sub(r"#(\s.*|$)", "", line.lower()).replace("\u2212", "-")  # "#N/A" is no comment.
    line = re.sub(r"\(([\d.,]+)\)", r"<\1>", line)  # A spreadsheet's negative, perhaps: refused.
    line = re.sub(r"""[][()"']""", "", line)
    line = re.sub(r"\s*([+-])\s*([\d.,]+(e[+-]?\d+)?)\s*[ij]\b", r"\1\2j", line)  # 1 + 2i
    if ";" in line or "\t" in line.strip():  # Then a comma is a decimal one.
        line = line.replace(",", ".")
    return re.findall(r"[^\s,;]+", line)


def _parse(text: str) -> NDArray[Any]:
    """Complex numbers in any layout, one column or row of real ones, or columns of I and Q."""
    lines = [(n, cells) for n, line in enumerate(text.splitlines(), 1) if (cells := _cells(line))]
    first = lines[0][1] if lines else []
    if first in HEADINGS or first[::-1] in HEADINGS:
        del lines[0]
    if not lines:
        raise ValueError("it holds no symbols")
    is_complex = any("j" in cell for _, cells in lines for cell in cells)
    values: list[complex] = []
    for number, cells in lines:
        try:
            values += map(complex, cells)
        except ValueError:
            raise ValueError(f"line {number} is not numbers: {' '.join(cells)[:40]!r}") from None
        if not is_complex and len(lines) > 1 and (len(cells) > 2 or len(cells) != len(first)):
            raise ValueError(
                f"line {number} has {len(cells)} value(s); every line needs I and Q, or only I"
            )
    if is_complex or len(first) != 2:
        return np.array(values)
    return np.asarray(
        np.reshape(values, (-1, 2)) @ ([1j, 1] if first[::-1] in HEADINGS else [1, 1j])
    )
