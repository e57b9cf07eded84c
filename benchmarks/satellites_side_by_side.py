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

from gnuradio import blocks, digital, gr, robust
from satellites.components.deframers import ax25_deframer
from satellites.components.demodulators import bpsk_demodulator, fsk_demodulator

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


def count_frames(path: Path, *chain: Any) -> int:
    """Sent with or without the G3RUH scrambler."""
    graph, store = gr.top_block(), blocks.message_debug()
    graph.connect(blocks.wavfile_source(str(path)), *chain)
    deframers = [ax25_deframer(scrambled) for scrambled in (False, True)]
    for deframer in deframers:
        graph.connect(chain[-1], deframer)
        graph.msg_connect(deframer, "out", store, "store")
    graph.run()
    return int(store.num_messages())


def ours(path: Path, link: Downlink) -> int:
    bpsk = digital.constellation_bpsk().base()
    block = robust.demodulator(RATE / link.baud, bpsk, link.carrier_hz / RATE, input_type="float")
    return count_frames(path, block, blocks.complex_to_real())


def theirs(path: Path, link: Downlink, settings: dict[str, Any]) -> int:
    make = bpsk_demodulator if link.carrier_hz else fsk_demodulator
    parser = argparse.ArgumentParser()
    make.add_options(parser)
    parser.set_defaults(**settings)
    return count_frames(path, make(link.baud, RATE, iq=False, options=parser.parse_args([])))


def all_settings(link: Downlink) -> Iterator[dict[str, Any]]:
    choices: dict[str, Any] = {"clk_bw": (0.02, 0.06), "clk_limit": (0.004, 0.01)}
    if link.carrier_hz:
        choices["f_offset"] = (link.carrier_hz, link.carrier_hz + 400)
        choices |= {"costas_bw": (25, 50, 150), "disable_fll": (False, True)}
    else:
        choices |= {"use_agc": (False, True), "disable_dc_block": (False, True)}
    for values in itertools.product(*choices.values()):
        yield dict(zip(choices, values, strict=True))


def compare(path: Path, link: Downlink) -> str:
    best = max(theirs(path, link, settings) for settings in all_settings(link))
    return f"{ours(path, link):14}{theirs(path, link, {}):16}{best:14}"


def main() -> None:
    gr.logging().set_default_level(gr.log_levels.err)
    print(f"{'':16}{'demodulator':>14}{'gr-satellites':>16}{'at its best':>14}")
    for name, link in DOWNLINKS.items():
        path = Path(os.environ["ROBUST_RECORDINGS"]) / f"{name}.wav"
        # gr-satellites' Python blocks are never freed, and each holds shared memory.
        with ProcessPoolExecutor(1) as fresh:
            print(f"{name:16}{fresh.submit(compare, path, link).result()}", flush=True)


if __name__ == "__main__":
    main()
