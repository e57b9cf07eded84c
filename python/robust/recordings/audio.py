# SPDX-License-Identifier: GPL-3.0-or-later
"""WAV, FLAC and Ogg, which libsndfile decodes."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from . import riff
from .pcm import open_pcm
from .recording import Recording, length_notice
from .storage import Extents, scratch_file

BYTES_A_VALUE = {"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
BYTES_A_VALUE |= dict.fromkeys(("PCM_U8", "ULAW", "ALAW"), 1)
UNKNOWN_LENGTH = 2**63 - 1
DECODED_AT_ONCE = 4096


class _InOrder(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read, which is inexact in Vorbis and fails in a cut file."""

    def seekable(self) -> bool:
        return False


def _open(file: Path | io.BytesIO) -> Any:
    try:
        return _InOrder(file)
    except RuntimeError as error:
        cause = str(error).rpartition(": ")[2]
        raise ValueError(f"it is truncated, or not WAV, FLAC or Ogg ({cause})") from error


def open_wav(path: Path) -> Recording:
    """libsndfile believes the sizes and stops at one data chunk, so it gets only the samples."""
    if not (wave := riff.parse(path)):
        return open_compressed(path)
    with _open(io.BytesIO(wave.example)) as example:
        coding = {key: getattr(example, key) for key in ("samplerate", "channels", "subtype")}
    if coding["subtype"] not in BYTES_A_VALUE:
        return open_compressed(path)
    size = BYTES_A_VALUE[coding["subtype"]] * coding["channels"]

    def read(start: int, stop: int) -> NDArray[Any]:
        content = io.BytesIO(wave.data.read(start * size, stop * size))
        frames, _ = soundfile.read(
            content, dtype="float32", always_2d=True, format="RAW", endian="LITTLE", **coding
        )
        return np.asarray(frames.T)

    length = wave.data.size // size
    notice = wave.damage or length_notice(wave.declared_size // size, length)
    return Recording(read, length, coding["channels"], False, coding["samplerate"], notice=notice)


def open_compressed(path: Path) -> Recording:
    """Decodes it into the temporary folder, as far as it can be decoded."""
    fault = None
    with _open(path) as file, scratch_file() as decoded:
        try:
            while (frames := file.read(DECODED_AT_ONCE, "float32")).size:
                decoded.write(frames.data)
        except RuntimeError as error:
            fault = error
        declared, channels, rate = file.frames, file.channels, file.samplerate
    recording = open_pcm(Extents.rest_of(Path(decoded.name)), np.float32, channels, False)
    if fault or declared == UNKNOWN_LENGTH:
        cause = f"it is cut or damaged ({fault})" if fault else "it does not tell its length"
        notice: str | None = f"{cause}; the {recording.length:,} samples that decode are read"
    else:
        notice = length_notice(declared, recording.length)
    return replace(recording, sample_rate=rate, notice=notice)
