# SPDX-License-Identifier: GPL-3.0-or-later
"""Raw, NumPy and WAV recordings."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .recording import MAX_CHANNELS, Recording

RAW_TYPES = {
    # The type of I and of Q, its zero, and its full scale.
    "cf32": ("<f4", 0, 1),
    "cs16": ("<i2", 0, 32768),
    "cs8": ("i1", 0, 128),
    "cu8": ("u1", 127.5, 128),
}
HEADERS = {b"RIFF": "wav", b"RF64": "wav", b"\x93NUM": "npy"}


def _header_of(path: Path) -> str | None:
    return HEADERS.get(np.fromfile(path, "u1", 4).tobytes())


def open_raw(path: Path, kind: str, channels: int = 1) -> Recording:
    part, zero, full_scale = RAW_TYPES[kind]
    sample_size = 2 * channels * np.dtype(part).itemsize
    if real_kind := _header_of(path):
        raise ValueError(f"it has a header, so it is not {kind}; add --format {real_kind}")
    length, extra = divmod(path.stat().st_size, sample_size)
    if extra:
        raise ValueError(f"it is truncated, or not {kind}: it ends {extra} byte(s) into a sample")

    def read(start: int, stop: int) -> NDArray[Any]:
        parts = np.fromfile(path, part, 2 * channels * (stop - start), offset=start * sample_size)
        if kind != "cf32":
            parts = (parts - np.float32(zero)).astype(np.float32, copy=False) / full_scale
        return parts.view(np.complex64).reshape(-1, channels).T

    recording = Recording(read, length, channels, True)
    # Integers that are read as floats have random exponents.
    sizes = np.abs(recording.survey().ravel().view(np.float32))
    if np.mean(~(sizes < 1e15) | ((sizes < 1e-30) & (sizes > 0))) > 0.2:
        raise ValueError("its values do not look like float32; name the right --format")
    return recording


def open_npy(path: Path) -> Recording:
    def mapped() -> NDArray[Any]:
        """Channels x samples. Mapped anew for each read, so that no page stays in memory."""
        array: NDArray[Any] = np.atleast_2d(np.load(path, mmap_mode="r"))
        return array.T if array.shape[0] > array.shape[1] else array

    if _header_of(path) != "npy":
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


def open_wav(path: Path) -> Recording:
    import soundfile

    try:
        info = soundfile.info(path)
    except RuntimeError as error:
        raise ValueError(f"it is truncated, or not a WAV file ({error})") from error
    # libsndfile reads a short file without complaint, and only notes it in its log. A program
    # that wrote to a pipe leaves the largest size there, which is no fault.
    short = re.search(r"^data : (\d+) \(should be (\d+)\)", info.extra_info, re.MULTILINE)
    if short and int(short[2]) < int(short[1]) < 0x7FFF0000:
        raise ValueError(
            f"it is truncated: {short[2]} of its {short[1]} bytes of samples are there"
        )

    def read(start: int, stop: int) -> NDArray[Any]:
        frames, _ = soundfile.read(path, start=start, stop=stop, dtype="float32", always_2d=True)
        return np.asarray(frames.T)

    return Recording(read, info.frames, info.channels, False, info.samplerate)
