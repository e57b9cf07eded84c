# SPDX-License-Identifier: GPL-3.0-or-later
"""The files in a SigMF archive. sigmf's own reader would unpack them into memory."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from gzip import BadGzipFile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from .storage import first_bytes, spool

DAMAGE = (tarfile.TarError, zipfile.BadZipFile, BadGzipFile, zlib.error, lzma.LZMAError, EOFError)


class Place(NamedTuple):
    """Of a file's bytes within another."""

    path: Path
    offset: int
    size: int


class Member(NamedTuple):
    name: PurePosixPath
    size: int
    open: Callable[[], Any]
    place: Place | None = None
    """If it lies in the archive as it is."""

    def unpacked(self) -> Place:
        if self.place:
            return self.place
        with self.open() as content:
            return Place(spool(content), 0, self.size)

    def read_bytes(self) -> bytes:
        with self.open() as content:
            return bytes(content.read())


def _tar_members(path: Path, archive: tarfile.TarFile) -> Iterator[Member]:
    for entry in filter(tarfile.TarInfo.isfile, archive):
        is_plain = isinstance(archive.fileobj, io.BufferedReader) and not entry.issparse()
        place = Place(path, entry.offset_data, entry.size) if is_plain else None
        extract = partial(archive.extractfile, entry)
        yield Member(PurePosixPath(entry.name), entry.size, extract, place)


def _zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    for entry in archive.infolist():
        yield Member(PurePosixPath(entry.filename), entry.file_size, partial(archive.open, entry))


@contextmanager
def members_of(path: Path) -> Iterator[list[Member]]:
    def real(members: Iterator[Member]) -> list[Member]:
        # macOS adds a "._" twin of each file.
        return [member for member in members if not member.name.name.startswith("._")]

    try:
        if first_bytes(path, 4) == b"PK\3\4":
            with zipfile.ZipFile(path) as zipped:
                yield real(_zip_members(zipped))
        else:
            with tarfile.open(path) as archive:
                yield real(_tar_members(path, archive))
    except DAMAGE as error:
        raise ValueError("it is truncated or damaged, or not a SigMF archive") from error
    except RuntimeError as error:  # A password, or a method that zipfile lacks.
        raise ValueError(f"it cannot be unpacked: {error}") from error
