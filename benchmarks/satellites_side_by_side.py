# SPDX-License-Identifier: GPL-3.0-or-later
"""AX.25 frames from recorded satellites: the demodulator beside gr-satellites' own.

Both feed gr-satellites' deframer. It needs gr-satellites, and the WAV files of
github.com/daniestevez/satellite-recordings in the folder that ROBUST_RECORDINGS names. Only the
demodulators and the deframer are made, so no telemetry is submitted.
"""

import argparse
import itertools
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
from gnuradio import blocks, digital, gr, robust
from satellites.components.deframers import ax25_deframer
from satellites.components.demodulators import bpsk_demodulator, fsk_demodulator
from scipy import ndimage

RATE = 48_000


class Downlink(NamedTuple):
    baud: int
    carrier_hz: int
    """Nominal, and 0 for an FM receiver's output."""


DOWNLINKS = {
    "picsat_9k6": Downlink(9600, 12_000),
    "pwsat2": Downlink(1200, 1500),
    "shaonian_xing": Downlink(9600, 12_000),
    "gr01": Downlink(1200, 1500),
    "il01": Downlink(9600, 12_000),
    "mysat1": Downlink(1200, 1500),
    "tigrisat": Downlink(9600, 0),
    "us01": Downlink(9600, 0),
    "se01": Downlink(9600, 0),
    "irazu": Downlink(9600, 0),
}


def count_frames(audio: list[float], *chain: Any) -> int:
    """Sent with or without the G3RUH scrambler."""
    graph = gr.top_block()
    graph.connect(blocks.vector_source_f(audio), *chain)
    deframers = [ax25_deframer(scrambled) for scrambled in (False, True)]
    stores = [blocks.message_debug() for _ in deframers]  # One would stop with its first sender.
    for deframer, store in zip(deframers, stores, strict=True):
        graph.connect(chain[-1], deframer)
        graph.msg_connect(deframer, "out", store, "store")
    graph.run()
    return sum(store.num_messages() for store in stores)


def ours(audio: list[float], link: Downlink) -> int:
    bpsk = digital.constellation_bpsk().base()
    block = robust.demodulator(RATE / link.baud, bpsk, link.carrier_hz / RATE, input_type="float")
    return count_frames(audio, block, blocks.complex_to_real())


def theirs(audio: list[float], link: Downlink, settings: dict[str, Any]) -> int:
    make = bpsk_demodulator if link.carrier_hz else fsk_demodulator
    parser = argparse.ArgumentParser()
    make.add_options(parser)
    parser.set_defaults(**settings)
    return count_frames(audio, make(link.baud, RATE, iq=False, options=parser.parse_args([])))


def all_settings(link: Downlink) -> Iterator[dict[str, Any]]:
    choices: dict[str, Any] = {"clk_bw": (0.02, 0.06), "clk_limit": (0.004, 0.01)}
    if link.carrier_hz:
        choices["f_offset"] = (link.carrier_hz, link.carrier_hz + 400)
        choices |= {"costas_bw": (25, 50, 150), "disable_fll": (False, True)}
    else:
        choices |= {"use_agc": (False, True), "disable_dc_block": (False, True)}
    for values in itertools.product(*choices.values()):
        yield dict(zip(choices, values, strict=True))


def compare(audio: list[float], link: Downlink) -> str:
    best = max(theirs(audio, link, settings) for settings in all_settings(link))
    return f"{ours(audio, link):14}{theirs(audio, link, {}):16}{best:14}"


def read(name: str, noise_db: list[float] | None) -> list[float]:
    """The level is the recording's median energy in a symbol, over the added noise's density."""
    audio, _ = soundfile.read(Path(os.environ["ROBUST_RECORDINGS"]) / f"{name}.wav")
    if noise_db:
        link = DOWNLINKS[name]
        energy = np.median(ndimage.uniform_filter1d(audio**2, RATE // 10)) * RATE / link.baud
        density = energy * 10 ** (-noise_db[link.carrier_hz == 0] / 10)
        audio += np.random.default_rng(0).normal(0, np.sqrt(density / 2), len(audio))
    return list(audio)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--noise-db", type=float, nargs=2, metavar=("BPSK", "FSK"), help="add white noise"
    )
    noise_db = parser.parse_args().noise_db
    gr.logging().set_default_level(gr.log_levels.err)
    print(f"{'':16}{'demodulator':>14}{'gr-satellites':>16}{'at its best':>14}")
    for name, link in DOWNLINKS.items():
        # gr-satellites' Python blocks are never freed, and each holds shared memory.
        with ProcessPoolExecutor(1) as fresh:
            row = fresh.submit(compare, read(name, noise_db), link).result()
        print(f"{name:16}{row}", flush=True)


if __name__ == "__main__":
    main()
