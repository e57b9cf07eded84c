# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the samples lie in WAV, RF64 and W64, whatever the header says.

A recorder that is killed leaves sizes that are zero or stale, one that writes to a pipe leaves
the largest, and one that passes 4 GiB lets them wrap. KiwiSDR writes a data chunk for each block.
"""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .storage import Extents

WRAP = 1 << 32
NAME = re.compile(rb"[ -~]{4}")
ID3_TAG = re.compile(rb"ID3[\2-\4]\0.*|TAG.{125}", re.DOTALL)


class Dialect(NamedTuple):
    header: struct.Struct
    """Of a chunk: its name, and its size."""
    first_chunk: int
    alignment: int
    counted_header: int
    """How much of the header a size includes."""


RIFF = Dialect(struct.Struct("<4sI"), 12, 2, 0)
W64 = Dialect(struct.Struct("<4s12xQ"), 40, 8, 24)
DIALECTS = {b"RIFF": RIFF, b"RF64": RIFF, b"BW64": RIFF, b"riff": W64}


class Wave(NamedTuple):
    example: bytes
    """A short, sound WAV file with the same coding."""
    data: Extents
    declared_size: int
    damage: str | None


class _Chunk(NamedTuple):
    name: bytes
    start: int
    size: int
    declared_size: int
    end: int
    """With its padding."""


class _File:
    def __init__(self, file: BinaryIO, dialect: Dialect, size: int) -> None:
        self._file, self._dialect, self.size = file, dialect, size
        header = dialect.header
        declared = header.unpack(self.read(0, header.size))[1]
        self.declared_end = header.size + declared - dialect.counted_header

    def read(self, at: int, count: int) -> bytes:
        self._file.seek(min(at, self.size))
        return self._file.read(count)

    def chunks(self) -> Iterator[_Chunk]:
        """As far as each one's size leads to another."""
        header, at, alignment, counted = self._dialect
        long_size = None
        while at + header.size <= self.size:
            name, size = header.unpack(self.read(at, header.size))
            if not NAME.fullmatch(name):
                return
            start, size = at + header.size, max(size - counted, 0)
            if name == b"ds64":
                riff_size, long_size = struct.unpack("<QQ", self.read(start, 16))
                self.declared_end = header.size + riff_size
            if name == b"data" and size == WRAP - 1 and long_size is not None:
                size = long_size
            declared = size
            if name == b"data" and (self.size - self.declared_end) % WRAP == 0:
                size += max(self.size - self.declared_end, 0)
            at = start + size + -size % alignment
            yield _Chunk(name, start, size, declared, at)

    def ends_with(self, chunk: _Chunk) -> bool:
        """A trailer that is cut short still ends where the header says that the file does."""
        ends = (self.size,) if chunk.name == b"data" else (self.size, self.declared_end)
        return any(chunk.start + chunk.size <= end <= chunk.end for end in ends) or bool(
            ID3_TAG.fullmatch(self.read(chunk.end, 129))
        )


def _example(coding: bytes) -> bytes:
    def chunk(name: bytes, content: bytes) -> bytes:
        return RIFF.header.pack(name, len(content)) + content + bytes(len(content) % 2)

    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", coding) + chunk(b"data", bytes(4096)))


def parse(path: Path) -> Wave | None:
    """None if it is none of the three."""
    with path.open("rb") as opened:
        if not (dialect := DIALECTS.get(opened.read(4))):
            return None
        try:
            return _parse(path, _File(opened, dialect, path.stat().st_size))
        except struct.error as error:
            raise ValueError("it is truncated within its header") from error


def _parse(path: Path, file: _File) -> Wave:
    coding, pieces, declared, is_whole = b"", [], 0, False
    for chunk in file.chunks():
        if chunk.name == b"fmt " and not coding:
            coding = file.read(chunk.start, min(chunk.size, 1024))
        elif chunk.name == b"data":
            pieces.append((chunk.start, chunk.size))
            declared += chunk.declared_size
        if is_whole := bool(pieces) and file.ends_with(chunk):
            break
    if not (coding and pieces):
        raise ValueError(
            f"it is truncated or damaged: it has no {'data' if coding else 'fmt'} chunk"
        )

    damage, (start, size) = None, pieces[-1]
    if not is_whole and len(pieces) == 1:
        pieces = [(start, file.size)]  # What follows is no chunk, so it is more samples.
    elif not is_whole and start + size < file.size:
        damage = f"it is cut or damaged: its last {file.size - start - size:,} bytes are not read"
    return Wave(_example(coding), Extents(path, pieces), declared, damage)
