# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF pairs, archives and collections."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .captures import Capture, parse_time
from .pcm import open_pcm
from .recording import MAX_CHANNELS, Recording, length_notice, side_by_side
from .sigmf_archives import Place, members_of
from .storage import Extents

META, DATA, COLLECTION = ".sigmf-meta", ".sigmf-data", ".sigmf-collection"
WITH_PLOT = [DATA, ".png", META]
"""The files of a result. The metadata comes last, since it says that the rest is there."""
DATATYPE = re.compile(r"[cr](f32|f64|[iu](8|16|32))(_[lb]e)?")
MAX_METADATA_BYTES = 1 << 28
Fields = dict[str, Any]


def import_sigmf() -> Any:
    try:
        import sigmf
    except ModuleNotFoundError as error:
        raise ImportError("SigMF files need the sigmf package: pip install sigmf") from error
    return sigmf


def open_sigmf(path: Path) -> Recording:
    opener = {META: _open_pair, DATA: _open_pair, COLLECTION: _open_collection}
    try:
        return opener.get(path.suffix.lower(), _open_archive)(path)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"the metadata is not SigMF ({type(error).__name__}: {error})") from error


def _load(size: int, read: Callable[[], bytes]) -> Any:
    if size > MAX_METADATA_BYTES:
        raise ValueError(f"the metadata is over {MAX_METADATA_BYTES:,} bytes")
    try:
        return json.loads(read())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the metadata is not JSON in UTF-8 ({error})") from error


def _dataset_name(metadata: Fields, stem: str) -> str:
    fields = metadata["global"]
    if fields.get("core:metadata_only") and "core:dataset" not in fields:
        raise ValueError("it is only metadata (core:metadata_only), with no samples")
    return str(fields.get("core:dataset", stem + DATA))


def _sibling(path: Path, name: str) -> Path:
    """The file of this name beside `path`, whatever the case of its extension."""
    wanted = path.with_name(name)
    candidates = (wanted, wanted.with_suffix(path.suffix), *path.parent.iterdir())
    for found in candidates:
        same_name = (found.stem, found.suffix.lower()) == (wanted.stem, wanted.suffix.lower())
        if same_name and found.is_file():
            return found
    raise ValueError(f"{name} is missing beside it")


def _open_pair(path: Path) -> Recording:
    meta = _sibling(path, path.stem + META)
    metadata = _load(meta.stat().st_size, meta.read_bytes)
    data = _sibling(path, _dataset_name(metadata, path.stem))
    return _open_dataset(metadata, Place(data, 0, data.stat().st_size))


def _open_collection(path: Path) -> Recording:
    """Its recordings are the channels."""
    streams = _load(path.stat().st_size, path.read_bytes)["collection"]["core:streams"]
    if not 1 <= len(streams) <= MAX_CHANNELS:
        raise ValueError(f"it must list from 1 to {MAX_CHANNELS} recordings, not {len(streams)}")
    parts = [_open_pair(path.with_name(stream["name"] + META)) for stream in streams]
    if len({part.is_complex for part in parts}) > 1:
        raise ValueError("it has both real and complex recordings; name one")
    whole = side_by_side(parts)
    if any(part.length > whole.length for part in parts):
        return replace(whole, notice=f"its recordings differ; {whole.length:,} samples are read")
    return whole


def _open_archive(path: Path) -> Recording:
    with members_of(path) as members:
        metas = [member for member in members if member.name.suffix.lower() == META]
        if len(metas) != 1:
            raise ValueError(f"it holds {len(metas)} recordings; unpack it, and name one")
        [meta] = metas
        metadata = _load(meta.size, meta.read_bytes)
        name = _dataset_name(metadata, meta.name.stem)
        for member in members:
            if member.name.name == name or member.name.suffix.lower() == DATA:
                return _open_dataset(metadata, member.unpacked())
        raise ValueError(f"{name} is missing from it")


def _pieces(
    captures: Sequence[Fields], starts: Sequence[int], sample_size: int, at: int, end: int
) -> Iterator[tuple[int, int]]:
    """The bytes from `at` to `end`, without the header before each capture."""
    for capture, size in zip(captures, np.diff([0, *starts]).tolist(), strict=True):
        if size < 0:
            raise ValueError("its captures are not in the order of core:sample_start")
        yield at, min(size * sample_size, end - at)
        at += size * sample_size + _count(capture, "core:header_bytes")
    yield at, end - at


def _open_dataset(metadata: Fields, place: Place) -> Recording:
    sigmf = import_sigmf()
    fields, captures = metadata["global"], metadata.get("captures") or [{}]
    datatype, channels = fields["core:datatype"], _count(fields, "core:num_channels", 1)
    if not DATATYPE.fullmatch(datatype):
        raise ValueError(f"core:datatype {datatype!r} is not one of SigMF's, such as 'cf32_le'")
    if not place.size:
        raise ValueError("the data file is empty")
    if signed := fields.get("core:sha512"):
        found = sigmf.hashing.calculate_sha512(place.path, offset=place.offset, size=place.size)
        if found != signed.lower():
            raise ValueError("the data is truncated or damaged: it does not fit core:sha512")

    starts = [_count(capture, "core:sample_start") for capture in captures]
    # Indices should count from core:offset, but some programs count from the file's start.
    offset = _count(fields, "core:offset")
    if starts[0] >= offset:
        starts = [start - offset for start in starts]
    coding = sigmf.sigmffile.dtype_info(datatype)
    size = coding["sample_size"] * channels
    end = place.offset + place.size - _count(fields, "core:trailing_bytes")
    data = Extents(place.path, _pieces(captures, starts, size, place.offset, end))
    recording = open_pcm(data, coding["component_dtype"], channels, coding["is_complex"])

    ends = (
        _count(note, "core:sample_start") + _count(note, "core:sample_count") - offset
        for note in metadata.get("annotations") or ()
    )
    notice = None
    if (described := max(starts[-1], max(ends, default=0))) > recording.length:
        notice = length_notice(described, recording.length)
    elif data.size % size:
        notice = "the data ends within a sample, which is left out"
    rate = _number(fields, "core:sample_rate")
    return replace(recording, sample_rate=rate, notice=notice).with_captures(
        Capture(start, _number(own, "core:frequency"), parse_time(own.get("core:datetime") or ""))
        for start, own in zip(starts, captures, strict=True)
    )


def _count(fields: Fields, key: str, default: int = 0) -> int:
    value = fields.get(key, default)
    if isinstance(value, int | float) and 0 <= value < 2**63 and value == int(value):
        return int(value)
    raise ValueError(f"{key} must be a whole number from 0, not {value!r}")


def _number(fields: dict[str, Any], key: str) -> float | None:
    value = fields.get(key)
    if value is None or (isinstance(value, int | float) and abs(value) <= 1e15):
        return value
    raise ValueError(f"{key} must be a finite number, not {value!r}")


def write_metadata(
    path: Path, recording: Recording, description: str, annotations: Sequence[dict[str, Any]] = ()
) -> None:
    """For a dataset of complex64 with the channels, rate and captures of `recording`."""

    def known(fields: dict[str, Any]) -> dict[str, Any]:
        return {f"core:{key}": value for key, value in fields.items() if value is not None}

    def described(capture: Capture) -> Fields:
        start, frequency, time = capture.retuned(recording.frequency or 0)
        text = None if time is None else np.datetime_as_string(time, timezone="UTC")
        return known({"sample_start": start, "frequency": frequency, "datetime": text})

    captures = recording.captures or [Capture(0, None if recording.frequency is None else 0)]
    fields = {
        "datatype": "cf32_le",
        "num_channels": recording.channels,
        "sample_rate": recording.sample_rate,
        "description": description,
        "recorder": "gr-robust",
    }
    metadata = {
        "global": known(fields),
        "captures": [described(each) for each in captures if each.start < recording.length],
        "annotations": [known(note) for note in annotations],
    }
    import_sigmf().SigMFFile(metadata).tofile(path, skip_validate=True)
