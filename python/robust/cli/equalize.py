# SPDX-License-Identifier: GPL-3.0-or-later
"""Equalize a recording, and write its symbols as SigMF.

The chain is impulse_blanker, a low-pass filter to 2 samples a symbol, preamble_detector and the
receiver. The output begins at the first training sequence, and each one is annotated.

  gr-robust equalize capture.sigmf-meta --sps 20 --training sent.npy --training-length 128
"""

import itertools
import math
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import preamble_detector
from .._arrays import Samples
from .._receivers import RECEIVERS, make_receiver
from ..experiments.constellations import POINTS, as_constellation, decide
from ..experiments.front_end import make_front_end
from ..experiments.links import TAG
from ..experiments.parallel import progress
from ..experiments.plots import constellation_grid
from ..experiments.training import match_constellation
from ..recordings import Recording, captures, open_recording, sigmf_files, streaming
from ..recordings.formats import open_raw
from ..recordings.symbols import read_symbols
from . import arguments
from .arguments import positive, within
from .outputs import Report, output_paths, staged

SEARCHED_SYMBOLS = (48, 512)
FALSE_ALARM_RATE = 1e-12


class Known(NamedTuple):
    name: str
    points: Samples
    training: Samples
    payload: Samples
    """What follows the first training sequence, as far as it is known."""


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_recording(parser)
    add = parser.add_argument
    rate = parser.add_mutually_exclusive_group(required=True)
    rate.add_argument("--sps", type=positive, help="samples a symbol; need not be whole")
    rate.add_argument("--symbol-rate", type=positive, metavar="BAUD")
    add("--sample-rate", type=positive, metavar="HZ", help="default: the file's")
    add(
        "--carrier",
        type=within(-1e15, 1e15),
        default=0.0,
        metavar="HZ",
        help="the signal's place in the recording, to 2%% of the symbol rate; default: 0",
    )
    add("--training", type=Path, metavar="FILE", help="the known symbols, as .npy, .cf32 or text")
    add(
        "--training-length",
        type=within(SEARCHED_SYMBOLS[0], 10**6),
        metavar="N",
        help="train on the first N of them, and count errors on the rest",
    )
    add(
        "--constellation",
        choices=POINTS,
        metavar="NAME",
        help=f"{', '.join(POINTS)}; default: the first that holds the known symbols",
    )
    add("--receiver", choices=RECEIVERS, default="mccc", help="default: mccc")
    add("--num-taps", type=within(1, 256), default=21, metavar="N", help="default: 21")
    add("--num-feedback-taps", type=within(0, 64), default=0, metavar="N", help="default: 0")
    arguments.add_output(parser, "NAME.sigmf-meta, NAME.sigmf-data and NAME.png")


def read_known(args: Namespace) -> Known:
    if not args.training:
        if not args.constellation or args.training_length or args.receiver == "detector":
            raise ValueError("add --training, or start an equalizer blind with --constellation")
        nothing = np.empty(0, np.complex64)
        return Known(args.constellation, POINTS[args.constellation], nothing, nothing)
    symbols = read_symbols(args.training)
    length = args.training_length or max(len(symbols), SEARCHED_SYMBOLS[0])
    if len(symbols) < length:
        raise ValueError(f"{args.training}: it holds {len(symbols)} symbols; {length} are needed")
    match = match_constellation(symbols, [args.constellation] if args.constellation else POINTS)
    if match is None:
        wanted = args.constellation or f"any of {', '.join(POINTS)}"
        raise ValueError(f"{args.training}: its values are not points of {wanted}")
    name, points, exact = match
    return Known(name, points, exact[:length], exact[length:])


def measure_evm_db(symbols: Samples, points: Samples) -> float:
    """From the median error, which is deaf to impulses: ln 2 times a Gaussian error's mean."""
    errors = np.abs(symbols - points[decide(points, symbols)]) ** 2
    return 10 * math.log10(np.median(errors) / math.log(2) + 1e-12)


def count_errors(output: Recording, known: Known) -> dict[str, int]:
    start = min(len(known.training), output.length)
    [checked] = output.read(start, min(start + len(known.payload), output.length))
    wrong = known.points[decide(known.points, checked)] != known.payload[: len(checked)]
    return {"symbols_checked": len(checked), "symbol_errors": int(wrong.sum())}


def describe(values: dict[str, Any]) -> str:
    lines = [
        "{symbols:,} symbols of {constellation}, {trainings} training sequence(s)",
        "EVM             {evm_db:.1f} dB",
        "carrier offset  {carrier_offset:+.2e} cycles a symbol",
    ]
    if values["symbols_checked"]:
        lines.append("symbol errors   {symbol_errors} of {symbols_checked:,}")
    if values["bad_samples"]:
        lines.append("bad samples     {bad_samples:,}, read as zero")
    if not values["locked"]:
        lines.append("It was not locked at the end of the recording.")
    return "\n".join([*lines, "\nSymbols: {output}\nPlot: {plot}"]).format_map(values)


def run(args: Namespace) -> Report:
    recording = open_recording(args.file, args.format, args.channels).channel(args.channel)
    sample_rate = args.sample_rate or recording.sample_rate
    if (args.symbol_rate or args.carrier) and not sample_rate:
        raise ValueError(f"{args.file} does not tell its sample rate; add --sample-rate")
    sps = args.sps or sample_rate / args.symbol_rate
    known = read_known(args)
    chain, inner_sps, margin = make_front_end(sps, args.carrier and args.carrier / sample_rate)
    if known.training.size:
        searched = known.training[: SEARCHED_SYMBOLS[1]].tolist()
        chain.append(preamble_detector(searched, inner_sps, FALSE_ALARM_RATE))
    shape = (inner_sps, args.num_taps, args.num_feedback_taps)
    receiver = make_receiver(args.receiver, as_constellation(known.points), known.training, *shape)
    zeros = [np.zeros((1, margin), np.complex64)]

    sigmf_files.import_sigmf()
    paths = output_paths(
        args.output, f"{args.file.stem}-equalized", sigmf_files.WITH_PLOT, args.force
    )
    with staged(paths) as (data, picture, meta):
        with progress(recording.length, "S") as bar:
            chunks = itertools.chain(zeros, recording.chunks(), zeros)
            start_tag = TAG if known.training.size else None
            starts = streaming.stream(
                chunks, [*chain, receiver], data, bar.update, start_tag=start_tag
            )
        if not data.stat().st_size:
            raise ValueError(
                f"{args.file}: the training sequence is not in it at {sps:g} samples a symbol."
                " Check --sps, --carrier, and that I and Q are not swapped."
            )
        output = replace(
            open_raw(data, "cf32"),
            sample_rate=sample_rate and sample_rate / sps,
            frequency=recording.frequency and recording.frequency + args.carrier,
            captures=captures.resampled(recording.captures, sample_rate, starts.skipped * sps, sps),
        )
        notes = [
            {"sample_start": start, "label": "training"}
            | {"sample_count": min(len(known.training), output.length - start)}
            for start in starts
        ]
        sigmf_files.write_metadata(meta, output, f"{args.file.name}, equalized", notes)
        [shown] = output.survey(starts)
        panels = {"received": recording.survey(), args.receiver: shown}
        constellation_grid(args.file.name, {"": panels}).savefig(picture, dpi=90)
        values = receiver.status() | count_errors(output, known)
    if args.receiver != "detector":  # Its symbols are decisions, and its status has the EVM.
        values["evm_db"] = measure_evm_db(shown, known.points)
    values |= {"constellation": known.name, "symbols": output.length}
    values |= {"output": paths[2], "plot": paths[1]}
    return Report(values, describe(values))
