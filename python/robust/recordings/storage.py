# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the bytes of samples lie."""

import atexit
import functools
import shutil
import tempfile
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path
from typing import IO


class Extents:
    """Pieces of a file, read as one run of bytes. What lies past its end is left out."""

    def __init__(self, path: Path, pieces: Iterable[tuple[int, int]]) -> None:
        """Each piece is an offset and a size."""
        self._path, self._offsets, self._starts = path, array("q"), array("q", [0])
        end = path.stat().st_size
        for offset, size in pieces:
            if size > 0 and offset < end:
                self._offsets.append(offset)
                self._starts.append(self.size + min(size, end - offset))

    @classmethod
    def rest_of(cls, path: Path, offset: int = 0) -> "Extents":
        return cls(path, [(offset, path.stat().st_size)])

    @property
    def size(self) -> int:
        return self._starts[-1]

    def read(self, start: int, stop: int) -> bytearray:
        content, at = bytearray(stop - start), start
        with self._path.open("rb") as file:
            while at < stop:
                piece = bisect_right(self._starts, at) - 1
                until = min(stop, self._starts[piece + 1])
                file.seek(self._offsets[piece] + at - self._starts[piece])
                if file.readinto(memoryview(content)[at - start : until - start]) < until - at:
                    raise ValueError(f"{self._path}: it shrank while it was read")
                at = until
        return content


def first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


@functools.cache
def _scratch_folder() -> str:
    folder = tempfile.mkdtemp(prefix="gr-robust-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def scratch_file() -> IO[bytes]:
    """It stays, under its name, until the program ends."""
    return tempfile.NamedTemporaryFile(dir=_scratch_folder(), delete=False)


def spool(stream: IO[bytes]) -> Path:
    """A copy that can be read in any order."""
    with scratch_file() as copy:
        shutil.copyfileobj(stream, copy)
    return Path(copy.name)
