# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF pairs and archives."""

import json
import re
import shutil
import tarfile
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .recording import MAX_CHANNELS, Recording

META, DATA = ".sigmf-meta", ".sigmf-data"
WITH_PLOT = [DATA, ".png", META]
"""The files of a result. The metadata comes last, since it says that the rest is there."""
DATATYPE = re.compile(r"[cr]((f32|f64|[iu]16|[iu]32)_[lb]e|[iu]8(_[lb]e)?)")


def import_sigmf() -> Any:
    try:
        import sigmf
    except ModuleNotFoundError as error:
        raise ImportError("SigMF files need the sigmf package: pip install sigmf") from error
    return sigmf


def open_sigmf(path: Path) -> Recording:
    sigmf = import_sigmf()
    try:
        if path.suffix.lower() in (META, DATA):
            metadata = json.loads(_sibling(path, path.stem + META).read_bytes())
            data = _sibling(path, metadata["global"].get("core:dataset", path.stem + DATA))
            return _open_dataset(metadata, data, 0, data.stat().st_size)
        return _open_archive(path)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"the metadata is not JSON in UTF-8 ({error})") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"the metadata is not SigMF ({type(error).__name__}: {error})") from error
    except (tarfile.TarError, EOFError) as error:
        raise ValueError("it is truncated, or not a SigMF archive") from error
    except (sigmf.error.SigMFError, UserWarning) as error:
        raise ValueError(f"the data is truncated or does not fit the metadata: {error}") from error


def _sibling(path: Path, name: str) -> Path:
    """The file of this name beside `path`, whatever the case of its extension."""
    wanted = path.with_name(name)
    candidates = (wanted, wanted.with_suffix(path.suffix), *path.parent.iterdir())
    for found in candidates:
        same_name = (found.stem, found.suffix.lower()) == (wanted.stem, wanted.suffix.lower())
        if same_name and found.is_file():
            return found
    raise ValueError(f"{name} is missing beside it")


def _open_archive(path: Path) -> Recording:
    with tarfile.open(path) as archive:
        # macOS adds a "._" twin of each file.
        members = [member for member in archive if not Path(member.name).name.startswith("._")]
        metas, datasets = (
            [member for member in members if member.isfile() and member.name.lower().endswith(end)]
            for end in (META, DATA)
        )
        if (len(metas), len(datasets)) != (1, 1):
            raise ValueError(f"it holds {len(datasets)} recordings; unpack it, and name one")
        extract: Any = archive.extractfile
        metadata, [data] = json.load(extract(metas[0])), datasets
        if path.suffix.lower() not in (".gz", ".xz"):
            return _open_dataset(metadata, path, data.offset_data, data.size)
        unpacked = tempfile.NamedTemporaryFile(suffix=DATA)  # noqa: SIM115
        shutil.copyfileobj(extract(data), unpacked)
        unpacked.flush()
        return _open_dataset(metadata, Path(unpacked.name), 0, data.size, owner=unpacked)


def _open_dataset(
    metadata: Any, path: Path, offset: int, size: int, owner: Any = None
) -> Recording:
    """The samples in `size` bytes from `offset`. `owner` lives as long as the recording."""
    fields, captures = metadata["global"], metadata.get("captures") or [{}]
    datatype, channels = fields["core:datatype"], fields.get("core:num_channels", 1)
    if not DATATYPE.fullmatch(datatype):
        raise ValueError(f"core:datatype {datatype!r} is not one of SigMF's, such as 'cf32_le'")
    if not (isinstance(channels, int) and 1 <= channels <= MAX_CHANNELS):
        raise ValueError(f"core:num_channels must be from 1 to {MAX_CHANNELS}, not {channels!r}")
    if any(capture.get("core:header_bytes") for capture in captures[1:]):
        raise ValueError("headers between captures are not supported")
    header = captures[0].get("core:header_bytes", 0)
    size -= header + fields.get("core:trailing_bytes", 0)
    if size <= 0:
        raise ValueError("the data file is empty")

    file = import_sigmf().SigMFFile({"captures": [], "annotations": []} | metadata)
    if size % (file.get_sample_size() * channels):
        raise ValueError("the data is truncated: it ends within a sample")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        unsigned = "core:sha512" not in fields
        file.set_data_file(path, skip_checksum=unsigned, offset=offset + header, size_bytes=size)
    file.owner = owner
    ends = (
        note["core:sample_start"] + note.get("core:sample_count", 0)
        for note in file.get_annotations()
    )
    if max(ends, default=0) > file.sample_count + fields.get("core:offset", 0):
        raise ValueError("the data is truncated: it ends before its last annotation")
    return Recording(
        lambda start, stop: file.read_samples(start, stop - start).reshape(-1, channels).T,
        file.sample_count,
        channels,
        datatype.startswith("c"),
        _number(fields, "core:sample_rate"),
        _number(captures[0], "core:frequency"),
    )


def _number(fields: dict[str, Any], key: str) -> float | None:
    value = fields.get(key)
    if value is None or (isinstance(value, int | float) and abs(value) <= 1e15):
        return value
    raise ValueError(f"{key} must be a finite number, not {value!r}")


def write_metadata(
    path: Path, recording: Recording, description: str, annotations: Sequence[dict[str, Any]] = ()
) -> None:
    """For a dataset of complex64 with the channels, rate and frequency of `recording`."""

    def known(fields: dict[str, Any]) -> dict[str, Any]:
        return {f"core:{key}": value for key, value in fields.items() if value is not None}

    fields = {
        "datatype": "cf32_le",
        "num_channels": recording.channels,
        "sample_rate": recording.sample_rate,
        "description": description,
        "recorder": "gr-robust",
    }
    metadata = {
        "global": known(fields),
        "captures": [known({"sample_start": 0, "frequency": recording.frequency})],
        "annotations": [known(note) for note in annotations],
    }
    import_sigmf().SigMFFile(metadata).tofile(path, skip_validate=True)
