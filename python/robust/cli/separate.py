# SPDX-License-Identifier: GPL-3.0-or-later
"""Separate the sources in a recording from several antennas, and write them as SigMF.

Give a file for each antenna, or files with several channels. The antennas must share a clock.
The output has a channel for each source, sample for sample with the input.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from .. import bca_separator
from ..experiments.constellations import POINTS, as_constellation
from ..experiments.parallel import progress
from ..experiments.plots import constellation_grid
from ..recordings import open_recording, sigmf_files, streaming
from ..recordings.formats import open_raw
from ..recordings.recording import side_by_side
from . import arguments
from .arguments import within
from .outputs import Report, output_paths, staged


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        type=arguments.recording_path,
        metavar="FILE",
        help="- is standard input",
    )
    arguments.add_format(parser)
    add(
        "--num-outputs",
        type=within(1, 16),
        metavar="N",
        help="default: one for each antenna; those with no source carry what remains",
    )
    add("--num-sources", type=within(1, 16), metavar="N", help="default: they are counted")
    add(
        "--wanted-band",
        nargs=2,
        type=float,
        metavar=("LOW", "HIGH"),
        help="put the source in this band on output 0; in cycles a sample",
    )
    add(
        "--block-size",
        type=int,
        default=4096,
        metavar="N",
        help="samples for which the channel holds still; default: 4096",
    )
    add(
        "--constellations",
        nargs="+",
        choices=POINTS,
        default=[],
        metavar="NAME",
        help=f"refine the sources by decisions: {', '.join(POINTS)}",
    )
    add("--sps", type=float, help="samples a symbol, if the pulses are root-raised-cosine")
    add("--rolloff", type=float, default=0.35, help="of those pulses; default: 0.35")
    arguments.add_output(parser, "NAME.sigmf-meta, NAME.sigmf-data and NAME.png")


def run(args: Namespace) -> Report:
    parts = [open_recording(path, args.format, args.channels) for path in args.files]
    antennas = side_by_side(parts)
    if not antennas.is_complex:
        raise ValueError("it needs I/Q samples; if the channels are I/Q pairs, add --channels iq")
    if not 2 <= antennas.channels <= 16:
        raise ValueError(f"it needs 2 to 16 antennas, not {antennas.channels}")
    ports = (antennas.channels, args.num_outputs or antennas.channels)
    known = [as_constellation(POINTS[name]) for name in args.constellations]
    block = bca_separator(
        *ports,
        args.block_size,
        known,
        args.sps,
        args.rolloff,
        num_sources=args.num_sources,
        wanted_band=args.wanted_band,
    )

    sigmf_files.import_sigmf()
    name = f"{args.files[0].stem}-separated"
    paths = output_paths(args.output, name, sigmf_files.WITH_PLOT, args.force)
    with staged(paths) as (data, picture, meta):
        with progress(antennas.length, "S") as bar:
            streaming.stream(antennas.chunks(), block, data, bar.update, ports)
        status = block.status()
        output = replace(antennas, read=open_raw(data, "cf32", ports[1]).read, channels=ports[1])
        if not status["samples_with_a_source"]:
            raise ValueError(f"nothing to separate: {status['problem']}")
        sigmf_files.write_metadata(
            meta, output, "Sources of " + ", ".join(f.name for f in args.files)
        )
        rows = {
            label: {str(n): row for n, row in enumerate(recording.survey())}
            for label, recording in (("antennas", antennas), ("outputs", output))
        }
        constellation_grid("Blind separation", rows).savefig(picture, dpi=90)

    left_out = max(part.length for part in parts) - antennas.length
    lines = [f"{antennas.length:,} samples from {ports[0]} antennas. In the last block:"]
    for number, (active, snr_db) in enumerate(zip(status["active"], status["snr_db"], strict=True)):
        lines.append(
            f"output {number}: " + (f"SNR about {snr_db:.0f} dB" if active else "no source")
        )
    if status["problem"]:
        lines.append(f"Problem: {status['problem']}")
    if left_out:
        lines.append(f"The files differ in length: the last {left_out:,} samples are left out.")
    lines.append(f"\nSources: {paths[2]}\nPlot: {paths[1]}")
    for key in ("matrix", "offset"):
        status[key] = [[value.real, value.imag] for value in status[key]]
    extra = {"samples_left_out": left_out, "output": paths[2], "plot": paths[1]}
    return Report(status | extra, "\n".join(lines))
