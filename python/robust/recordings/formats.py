# SPDX-License-Identifier: GPL-3.0-or-later
"""Raw, SDRangel and NumPy recordings."""

import re
import struct
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .captures import Capture, parse_time, utc_time
from .file_meta import has_header
from .pcm import open_pcm
from .recording import MAX_CHANNELS, Recording
from .riff import DIALECTS
from .storage import Extents, first_bytes

RAW_TYPES = {
    # The type of I and of Q, and its zero.
    "cf32": ("<f4", 0),
    "cs16": ("<i2", 0),
    "cu16": ("<u2", 32768),
    "cs8": ("i1", 0),
    "cu8": ("u1", 127.5),
}
MAGIC = dict.fromkeys(DIALECTS, "wav") | {b"fLaC": "flac", b"OggS": "ogg", b"\x93NUM": "npy"}
GQRX_NAME = re.compile(r"_(\d{4})(\d\d)(\d\d)_(\d\d)(\d\d)(\d\d)_(\d{1,12})_(\d{1,12})_fc\b")
"""The date and time in UTC, the frequency, and the sample rate."""
SDRIQ_HEADER = struct.Struct("<IQQI4xI")
"""The sample rate, frequency, start time, bits in a value, and a CRC-32 of those."""


def format_by_header(path: Path) -> str | None:
    return "file-meta" if has_header(path) else MAGIC.get(first_bytes(path, 4))


def open_raw(path: Path, kind: str, channels: int = 1) -> Recording:
    if real_kind := format_by_header(path):
        raise ValueError(f"it has a header, so it is not {kind}; add --format {real_kind}")
    data, (part, zero) = Extents.rest_of(path), RAW_TYPES[kind]
    if extra := data.size % (2 * channels * np.dtype(part).itemsize):
        raise ValueError(f"it is truncated, or not {kind}: it ends {extra} byte(s) into a sample")
    recording = open_pcm(data, part, channels, zero=zero)
    # Integers that are read as floats have random exponents.
    sizes = np.abs(recording.survey().ravel().view(np.float32))
    if np.mean(~(sizes < 1e15) | ((sizes < 1e-30) & (sizes > 0))) > 0.2:
        raise ValueError("its values do not look like float32; name the right --format")
    if not (name := GQRX_NAME.search(path.name)):
        return recording
    *when, frequency, rate = name.groups()
    capture = Capture(0, int(frequency), parse_time("{}-{}-{}T{}:{}:{}".format(*when)))
    return replace(recording, sample_rate=int(rate) or None).with_captures([capture])


def open_sdriq(path: Path) -> Recording:
    header = first_bytes(path, SDRIQ_HEADER.size)
    if len(header) < SDRIQ_HEADER.size:
        raise ValueError("it is truncated within its header")
    rate, frequency, stamp, bits, crc = SDRIQ_HEADER.unpack(header)
    if crc != zlib.crc32(header[:-4]) or bits not in (16, 24):
        raise ValueError("its header has a wrong CRC or sample size: damaged, or not SDRangel's")
    data, part = Extents.rest_of(path, len(header)), np.dtype("<i2" if bits == 16 else "<i4")
    recording = replace(open_pcm(data, part, bits=bits), sample_rate=rate or None)
    if data.size % (2 * part.itemsize):
        recording = replace(recording, notice="it ends within a sample, which is left out")
    # Older versions count seconds, and newer ones milliseconds.
    time = utc_time(stamp) or utc_time(stamp // 1000, stamp % 1000 / 1000)
    return recording.with_captures([Capture(0, frequency, time if stamp else None)])


def open_npy(path: Path) -> Recording:
    def mapped() -> NDArray[Any]:
        """Channels x samples. Mapped anew for each read, so that no page stays in memory."""
        array: NDArray[Any] = np.atleast_2d(np.load(path, mmap_mode="r"))
        return array.T if array.shape[0] > array.shape[1] else array

    if format_by_header(path) != "npy":
        raise ValueError("it does not begin as a NumPy array does")
    try:
        array = mapped()
    except (ValueError, EOFError) as error:
        raise ValueError(f"it is truncated, or not a NumPy array of numbers ({error})") from error
    if array.dtype.kind not in "ifc" or array.ndim != 2 or len(array) > MAX_CHANNELS:
        raise ValueError(
            f"it must hold signed numbers in up to {MAX_CHANNELS} channels,"
            f" not {array.dtype} of shape {array.shape}"
        )
    is_complex = array.dtype.kind == "c"
    item = np.complex64 if is_complex else np.float32
    return Recording(
        lambda start, stop: np.array(mapped()[:, start:stop], item),
        array.shape[1] if array.size else 0,
        len(array),
        is_complex,
    )
