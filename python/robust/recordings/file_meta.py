# SPDX-License-Identifier: GPL-3.0-or-later
"""What GNU Radio's File Meta Sink writes, with inline or detached headers."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pmt
from gnuradio.blocks.parse_file_metadata import HEADER_LENGTH, parse_header

from .captures import Capture, utc_time
from .pcm import open_pcm
from .recording import Recording, length_notice
from .storage import Extents, first_bytes

Header = dict[str, Any]
PARTS = {"bytes": "i1", "short": "i2", "int": "i4", "long": "i4", "long long": "i8"}
PARTS |= {"float": "f4", "double": "f8"}
LONGEST_EXTRAS = 1 << 16
LONGEST_UPTIME = 1e9
"""A radio whose clock was not set counts seconds from its start, not from 1970."""

# PMT believes any length that it reads, and a damaged one takes gigabytes and minutes. So it gets
# only values whose shape has been checked.
_INT, _DOUBLE, _UINT64 = rb"\x03.{4}", rb"\x04.{8}", rb"\x0b.{8}"
_SHAPES = {
    b"version": _INT,
    b"rx_rate": _DOUBLE,
    b"rx_time": rb"\x0c\0\0\0\x02" + _UINT64 + _DOUBLE,
    b"size": _INT,
    b"type": rb"\x03\0\0\0[\0-\x06]",
    b"cplx": rb"[\0\x01]",
    b"strt": _UINT64,
    b"bytes": _UINT64,
}
_ENTRIES = (rb"(\x07\x02\0\x%02x%s%s)" % (len(key), key, shape) for key, shape in _SHAPES.items())
HEADER = re.compile(rb"(?:[\x07\x09](?:%s)){8}\x06" % b"|".join(_ENTRIES), re.DOTALL)
FREQUENCY = re.compile(rb"\x02\0\x07rx_freq([\x04\x0b\x0d].{8}|\x03.{4})", re.DOTALL)


def _detached(path: Path) -> Path:
    return path.with_name(path.name + ".hdr")


def has_header(path: Path) -> bool:
    return path.is_file() and bool(HEADER.match(first_bytes(path, HEADER_LENGTH)))


def headers_of(path: Path) -> Path | None:
    """The file that holds its headers, if it has any."""
    return next(filter(has_header, (path, _detached(path))), None)


def _read_headers(path: Path, inline: bool) -> Iterator[Header]:
    """As far as each one leads to another. "end" is the offset after the header."""
    at, size = 0, path.stat().st_size
    with path.open("rb") as file:
        while at < size:
            file.seek(at)
            if not (match := HEADER.match(file.read(HEADER_LENGTH))) or not all(match.groups()):
                return
            # 9 marks a dictionary's entry. Older versions of GNU Radio wrote a pair's 7.
            entries = b"".join(b"\x09" + entry for entry in match.groups())
            header = parse_header(pmt.deserialize_str(entries + b"\x06"))
            if header["extra_len"] < 0 or header["size"] <= 0:
                return
            tuning = FREQUENCY.search(file.read(min(header["extra_len"], LONGEST_EXTRAS)))
            hertz = pmt.to_python(pmt.deserialize_str(tuning[1])) if tuning else math.nan
            header["rx_freq"] = hertz if math.isfinite(hertz) else None
            header["end"] = at + header["hdr_len"]
            yield header
            at = header["end"] + (header["nbytes"] if inline else 0)


def _captures(headers: list[Header], rate: float) -> Iterator[Capture]:
    """One for each retuning, and for each gap in time."""
    start, last = 0, None
    for header in headers:
        seconds = header["rx_time_secs"]
        time = utc_time(seconds, header["rx_time_fracs"]) if seconds > LONGEST_UPTIME else None
        capture = Capture(start, header["rx_freq"], time)
        # The sink's clock falls behind at each tag, so only a step forward is believed.
        expected = last and last.moved_to(start, rate)
        if not expected or capture.seconds_after(expected) > 1.5 / rate:
            yield (last := capture)
        elif capture.frequency != expected.frequency:
            yield (last := expected._replace(frequency=capture.frequency))
        start += header["nbytes"] // header["size"]


def open_file_meta(path: Path) -> Recording:
    source = headers_of(path)
    headers = list(_read_headers(source, source == path)) if source else []
    if not headers:
        raise ValueError(f"neither it nor {_detached(path).name} has a sound File Meta Sink header")
    first, last = headers[0], headers[-1]
    size, rate, part = first["size"], first["rx_rate"], np.dtype(PARTS[first["type"]])
    channels, extra = divmod(size, part.itemsize * (2 if first["cplx"] else 1))
    if extra or not 0 < rate < math.inf:
        raise ValueError(f"its header is wrong: {size}-byte items of {first['type']}, rate {rate}")

    notice = None
    if source == path:
        pieces = [(header["end"], header["nbytes"]) for header in headers]
        unread = path.stat().st_size - last["end"] - last["nbytes"]
        if not last["nbytes"]:  # The sink writes a segment's size when it ends.
            pieces[-1] = (last["end"], unread)
        elif unread > 0:
            notice = f"it is cut or damaged: its last {unread:,} bytes are not read"
        data = Extents(path, pieces)
    else:
        data = Extents.rest_of(path)
    recording = open_pcm(data, part, channels, first["cplx"])
    if any(header["rx_rate"] != rate for header in headers):
        notice = notice or f"its sample rate changes; the first, {rate:g} Hz, is taken for all"
    declared = sum(header["nbytes"] for header in headers) // size
    notice = notice or length_notice(declared, recording.length)
    return replace(recording, sample_rate=rate, notice=notice).with_captures(
        _captures(headers, rate)
    )
