# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings as people have them, read a piece at a time. They serve the command line."""

from pathlib import Path

from .formats import RAW_TYPES, open_npy, open_raw, open_wav
from .recording import Recording
from .sigmf_files import open_sigmf

__all__ = ["FORMATS", "Recording", "open_recording"]

_EXTENSIONS = {
    "sigmf": (".sigmf-meta", ".sigmf-data", ".sigmf", ".sigmf.gz", ".sigmf.xz"),
    "wav": (".wav", ".wave", ".rf64", ".w64"),
    "npy": (".npy",),
    "cf32": (".cf32", ".fc32", ".cfile"),
    "cs16": (".cs16", ".sc16", ".ci16"),
    "cs8": (".cs8", ".sc8", ".ci8"),
    "cu8": (".cu8",),
}
FORMATS = tuple(_EXTENSIONS)


def format_of(path: Path) -> str | None:
    name = path.name.lower()
    return next((kind for kind, endings in _EXTENSIONS.items() if name.endswith(endings)), None)


def open_recording(path: Path, kind: str | None = None, channels: str | None = None) -> Recording:
    """`kind` is one of FORMATS. `channels` says if real channels are "iq" pairs or "real"."""
    if not path.is_file():
        raise FileNotFoundError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    kind = kind or format_of(path)
    try:
        if path.stat().st_size == 0:
            raise ValueError("the file is empty")
        if kind is None:
            raise ValueError(f"the name does not tell the format; add --format {'|'.join(FORMATS)}")
        readers = {"sigmf": open_sigmf, "wav": open_wav, "npy": open_npy}
        recording = open_raw(path, kind) if kind in RAW_TYPES else readers[kind](path)
        if recording.length == 0:
            raise ValueError("it holds no samples")
        return _pair_channels(recording, kind, channels)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _pair_channels(recording: Recording, kind: str, channels: str | None) -> Recording:
    count = recording.channels
    if recording.is_complex or channels == "real":
        return recording
    if channels is None:
        if count == 1 or kind == "sigmf":
            return recording
        question = "add --channels iq if they are I/Q pairs, or --channels real"
        if (kind, count) != ("wav", 2):
            raise ValueError(f"it has {count} real channels; {question}")
        left, right = recording.survey()
        if left.any() != right.any() or (left.any() and (left == right).all()):
            raise ValueError(f"its two channels are equal, or one is silent; {question}")
    if count % 2:
        raise ValueError(f"{count} real channel(s) cannot be I/Q pairs")
    return recording.as_iq_pairs()
