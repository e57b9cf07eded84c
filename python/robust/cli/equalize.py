# SPDX-License-Identifier: GPL-3.0-or-later
"""Demodulate and equalize a recording, and write its symbols as SigMF.

It runs the demodulator, and finds the symbol rate and the carrier if they are not given. The output
begins at the first training sequence, and each one is annotated. If the receiver never locks, the
exit status is 1.

  gr-robust equalize capture.wav --constellation bpsk
  gr-robust equalize capture.sigmf-meta --sps 20 --training sent.npy --training-length 128
"""

import math
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Samples
from .._receivers import RECEIVERS
from ..demodulation import MAX_OFFSET, MODULATIONS, Demodulation, DemodulationStream
from ..experiments import signal_search
from ..experiments.constellations import POINTS, decide
from ..experiments.plots import constellation_grid
from ..experiments.signal_search import Tuning
from ..experiments.training import match_constellation
from ..recordings import Recording, captures, open_recording, sigmf_files
from ..recordings.formats import open_raw
from ..recordings.symbols import read_symbols
from . import arguments
from .arguments import positive, within
from .outputs import Report, output_paths, staged
from .symbol_writer import SymbolWriter

SHORTEST_TRAINING = 24
FEWEST_LOCKED = 64
"""Symbols. Fewer are no burst."""


class Known(NamedTuple):
    name: str
    points: Samples
    training: Samples
    payload: Samples
    """What follows the first training sequence, as far as it is known."""


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_recording(parser)
    add = parser.add_argument
    rate = parser.add_mutually_exclusive_group()
    rate.add_argument(
        "--sps", type=positive, help="samples a symbol; need not be whole; default: found"
    )
    rate.add_argument("--symbol-rate", type=positive, metavar="BAUD")
    add("--sample-rate", type=positive, metavar="HZ", help="default: the file's")
    add(
        "--carrier",
        type=within(-1e15, 1e15),
        metavar="HZ",
        help="the signal's place in the recording, to --max-offset; default: found",
    )
    add(
        "--max-offset",
        type=within(0.0, 0.5),
        default=MAX_OFFSET,
        metavar="RATES",
        help=f"how far the carrier may be off, in symbol rates; default: {MAX_OFFSET}",
    )
    add("--modulation", choices=MODULATIONS, default="linear", help="default: linear")
    add("--rolloff", type=within(0.1, 1.0), default=0.0, help="default: learnt")
    add("--training", type=Path, metavar="FILE", help="the known symbols, as .npy, .cf32 or text")
    add(
        "--training-length",
        type=within(SHORTEST_TRAINING, 10**6),
        metavar="N",
        help="train on the first N of them, and count errors on the rest",
    )
    add(
        "--constellation",
        choices=POINTS,
        metavar="NAME",
        help=f"{', '.join(POINTS)}; default: the first that holds the known symbols",
    )
    add("--receiver", choices=("auto", *RECEIVERS), default="auto", help="default: auto")
    add("--num-taps", type=within(1, 256), default=0, metavar="N", help="default: 13 or 21")
    add("--num-feedback-taps", type=within(0, 64), default=0, metavar="N", help="default: 0")
    arguments.add_output(parser, "NAME.sigmf-meta, NAME.sigmf-data and NAME.png")


def read_known(args: Namespace) -> Known:
    if not args.training:
        if not args.constellation or args.training_length or args.receiver == "detector":
            raise ValueError("add --training, or start an equalizer blind with --constellation")
        nothing = np.empty(0, np.complex64)
        return Known(args.constellation, POINTS[args.constellation], nothing, nothing)
    symbols = read_symbols(args.training)
    length = args.training_length or max(len(symbols), SHORTEST_TRAINING)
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
        "locked on       {locked_symbols:,} symbols",
        "EVM             {evm_db:.1f} dB",
        "symbol period   {sps:.6g} samples"
        + (", {symbol_rate:.6g} Bd" * ("symbol_rate" in values)),
        "carrier         {carrier:+.4g} cycles a sample"
        + (", {carrier_hz:+.6g} Hz" * ("carrier_hz" in values)),
    ]
    if values["symbols_checked"]:
        lines.append("symbol errors   {symbol_errors} of {symbols_checked:,}")
    if values["bad_samples"]:
        lines.append("bad samples     {bad_samples:,}, read as zero")
    return "\n".join([*lines, "\nSymbols: {output}\nPlot: {plot}"]).format_map(values)


class Job:
    """A recording, and what the command line says about its signal."""

    def __init__(self, args: Namespace) -> None:
        self.args = args
        self.recording = open_recording(args.file, args.format, args.channels).channel(args.channel)
        self.sample_rate = args.sample_rate or self.recording.sample_rate
        if (args.symbol_rate or args.carrier) and not self.sample_rate:
            raise ValueError(f"{args.file} does not tell its sample rate; add --sample-rate")
        self.known = read_known(args)
        self.sps = args.sps or (args.symbol_rate and self.sample_rate / args.symbol_rate)
        self.carrier = args.carrier and args.carrier / self.sample_rate

    def open_stream(self, tuning: Tuning, **options: Any) -> DemodulationStream:
        return DemodulationStream(
            tuning.sps,
            self.known.points,
            tuning.carrier,
            is_real=not self.recording.is_complex,
            modulation=self.args.modulation,
            rolloff=self.args.rolloff,
            max_offset=self.args.max_offset,
            **options,
        )

    def find_tuning(self, sps: float | None, carrier: float | None) -> Tuning | None:
        if sps and carrier is not None:
            return Tuning(sps, carrier)
        excerpt = signal_search.excerpt_of(self.recording)

        def demodulate(tuning: Tuning) -> Demodulation:
            return self.open_stream(tuning).process(excerpt, is_last=True)

        tunings = signal_search.candidates(excerpt, sps, carrier)
        return signal_search.best_tuning(tunings, demodulate) if tunings else None

    def likely_cause(self, tuning: Tuning, status: dict[str, Any]) -> str:
        """Of a failure to lock."""
        weak = f"the signal is too weak, or is not {self.known.name}"
        if status["trainings"]:
            return f"The training sequence is there, so {weak}."
        if not self.sps:
            return f"That rate was a guess: add --sps or --symbol-rate. Or {weak}."
        if not (found := self.find_tuning(None, None)):
            return "No symbol rate shows in it: it may hold no signal, or a weak one."
        if abs(found.sps / tuning.sps - 1) > 0.005:
            return f"Its symbol rate seems to be another: try --sps {found.sps:.5g}."
        if abs(found.carrier - tuning.carrier) * tuning.sps > self.args.max_offset:
            return "Its carrier seems to be another: leave out --carrier, or raise --max-offset."
        if self.known.training.size:
            return "Check the known symbols, and that I and Q are not swapped."
        return f"The symbol rate fits, so {weak}."


def run(args: Namespace) -> Report:
    job = Job(args)
    recording, known, sample_rate = job.recording, job.known, job.sample_rate
    sigmf_files.import_sigmf()
    paths = output_paths(
        args.output, f"{args.file.stem}-equalized", sigmf_files.WITH_PLOT, args.force
    )
    if not (tuning := job.find_tuning(job.sps, job.carrier)):
        raise ValueError(f"{args.file}: no symbol rate shows in it; add --sps or --symbol-rate")
    stream = job.open_stream(
        tuning,
        training_sequence=known.training,
        receiver=args.receiver,
        num_taps=args.num_taps,
        num_feedback_taps=args.num_feedback_taps,
    )
    with staged(paths) as (data, picture, meta):
        writer = SymbolWriter(from_first_training=known.training.size > 0)
        status = writer.write(recording, stream, data)
        if not data.stat().st_size:
            raise ValueError(
                f"{args.file}: the training sequence is not in it at {tuning.sps:g} samples a"
                f" symbol. {job.likely_cause(tuning, status)}"
            )
        shift = tuning.carrier * (sample_rate or 0)
        output = replace(
            open_raw(data, "cf32"),
            sample_rate=sample_rate and sample_rate / tuning.sps,
            frequency=recording.frequency and recording.frequency + shift,
            captures=captures.resampled(
                recording.captures, sample_rate, writer.skipped * status["sps"], status["sps"]
            ),
        )
        notes = [
            {"sample_start": start, "label": "training"}
            | {"sample_count": min(len(known.training), output.length - start)}
            for start in writer.training_starts
        ]
        sigmf_files.write_metadata(meta, output, f"{args.file.name}, equalized", notes)
        shown = writer.locked_sample if writer.locked_sample.size else output.survey()
        panels = {"received": recording.survey(), "equalized": shown}
        constellation_grid(args.file.name, {"": panels}).savefig(picture, dpi=90)
        values = status | count_errors(output, known)
    if status["locked_symbols"] < FEWEST_LOCKED:
        raise ValueError(
            f"{args.file}: the receiver never locked at {tuning.sps:g} samples a symbol."
            f" {job.likely_cause(tuning, status)} What it gave is in {paths[2]}."
        )
    if args.receiver != "detector":  # Its symbols are decisions, and its status has the EVM.
        values["evm_db"] = measure_evm_db(shown, known.points)
    if sample_rate:
        values["symbol_rate"] = sample_rate / status["sps"]
        values["carrier_hz"] = sample_rate * status["carrier"]
    values |= {"constellation": known.name, "symbols": output.length}
    values |= {"output": paths[2], "plot": paths[1]}
    return Report(values, describe(values))
