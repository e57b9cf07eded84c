# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings as people have them, read a piece at a time. They serve the command line."""

import logging
import sys
from pathlib import Path

from .audio import open_compressed, open_wav
from .file_meta import headers_of, open_file_meta
from .formats import RAW_TYPES, format_by_header, open_npy, open_raw, open_sdriq
from .recording import Recording
from .sigmf_files import open_sigmf
from .storage import spool

__all__ = ["FORMATS", "STANDARD_INPUT", "Recording", "open_recording"]

STANDARD_INPUT = Path("/dev/stdin")
_SIGMF_ENDINGS = ("-meta", "-data", "-collection", "", ".gz", ".xz", ".zip")
_EXTENSIONS = {
    "sigmf": tuple(f".sigmf{ending}" for ending in _SIGMF_ENDINGS),
    "wav": (".wav", ".wave", ".rf64", ".w64"),
    "flac": (".flac",),
    "ogg": (".ogg", ".oga", ".opus"),
    "npy": (".npy",),
    "sdriq": (".sdriq",),
    "file-meta": (),
    # URH counts the bits of I and Q together.
    "cf32": (".cf32", ".fc32", ".cfile", ".complex", ".raw"),
    "cs16": (".cs16", ".sc16", ".ci16", ".complex32s"),
    "cu16": (".cu16", ".complex32u"),
    "cs8": (".cs8", ".sc8", ".ci8", ".complex16s"),
    "cu8": (".cu8", ".complex16u"),
}
_READERS = {
    "sigmf": open_sigmf,
    "wav": open_wav,
    "flac": open_compressed,
    "ogg": open_compressed,
    "npy": open_npy,
    "sdriq": open_sdriq,
    "file-meta": open_file_meta,
}
_AUDIO = ("wav", "flac", "ogg")
FORMATS = tuple(_EXTENSIONS)


def format_of(path: Path) -> str | None:
    name = path.name.lower()
    return next((kind for kind, endings in _EXTENSIONS.items() if name.endswith(endings)), None)


def open_recording(path: Path, kind: str | None = None, channels: str | None = None) -> Recording:
    """`kind` is one of FORMATS. `channels` says if real channels are "iq" pairs or "real".

    What is amiss with a file that can still be read is logged as a warning.
    """
    try:
        file = _seekable(path)
        if file.stat().st_size == 0:
            raise ValueError("the file is empty")
        # File Meta Sink has no extension of its own.
        kind = kind or (headers_of(file) and "file-meta") or format_of(path)
        if not (kind := kind or format_by_header(file)):
            raise ValueError(f"the name does not tell the format; add --format {'|'.join(FORMATS)}")
        recording = open_raw(file, kind) if kind in RAW_TYPES else _READERS[kind](file)
        if recording.length == 0:
            raise ValueError("it holds no samples")
        recording = _pair_channels(recording, kind, channels)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    if recording.notice:
        logging.getLogger(__name__).warning("%s: %s", path, recording.notice)
    return recording


def _seekable(path: Path) -> Path:
    if path == STANDARD_INPUT:
        if not sys.stdin or sys.stdin.isatty():
            raise ValueError("nothing is piped into it")
        return spool(sys.stdin.buffer)
    if path.is_fifo():
        with path.open("rb") as pipe:
            return spool(pipe)
    if not path.is_file():
        raise FileNotFoundError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    return path


def _pair_channels(recording: Recording, kind: str, channels: str | None) -> Recording:
    count = recording.channels
    if recording.is_complex or channels == "real":
        return recording
    if channels is None:
        if count == 1 or kind == "sigmf":
            return recording
        question = "add --channels iq if they are I/Q pairs, or --channels real"
        if kind not in _AUDIO or count != 2:
            raise ValueError(f"it has {count} real channels; {question}")
        left, right = recording.survey()
        if left.any() != right.any() or (left.any() and (left == right).all()):
            raise ValueError(f"its two channels are equal, or one is silent; {question}")
    if count % 2:
        raise ValueError(f"{count} real channel(s) cannot be I/Q pairs")
    return recording.as_iq_pairs()
