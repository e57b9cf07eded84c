# SPDX-License-Identifier: GPL-3.0-or-later
"""Every other block in a flowgraph. Rates are in input samples."""

from typing import Any

import numpy as np
import receiver_blocks
import scenes
from gnuradio import analog, blocks, channels, digital, gr, robust
from gnuradio.robust._arrays import Samples
from gnuradio.robust.experiments import links, packets
from timing import RUNS, block_rate, graph_seconds, show


def rate_on(block: Any, *rows: Samples) -> float:
    sources = [blocks.vector_source_c(row.tolist(), True) for row in rows]
    return block_rate(lambda: sources, block)


def source_rate(source: Any, items: int = 10_000_000) -> float:
    nothing = blocks.null_source(source.output_signature().sizeof_stream_item(0))
    busy, idle = (
        min(graph_seconds([timed], None, items) for _ in range(RUNS)) for timed in (source, nothing)
    )
    return items / (busy - idle)


def front_end() -> None:
    """the blanker, the preamble detector and the demapper"""
    link = scenes.link()
    nlms = receiver_blocks.compare("15 taps", link, ())
    blanker = robust.impulse_blanker()
    show("impulse_blanker", rate_on(blanker, link.samples), nlms, f"hit {blanker.share_hit():.2%}")

    for length, sps in ((64, 1), (128, 1), (128, 2), (128, 4), (512, 1)):
        link = scenes.link(sps=sps, training=length)
        preamble, template = link.training.tolist(), np.repeat(link.training, sps).tolist()
        finders = {
            "stock corr_est": digital.corr_est_cc(template, sps, 1, 0.5),
            "no offset": robust.preamble_detector(preamble, sps, max_offset=0),
            "offsets to 0.02": robust.preamble_detector(preamble, sps),
        }
        peer = 0.0
        for name, block in finders.items():
            rate = rate_on(block, link.samples)
            tags = links.run_through(block, link.samples, np.empty(0, np.int64))[1]
            found = f"{len(tags)} tags for {len(link.starts)} preambles"
            show(f"{length} symbols, {sps} sps: {name}", rate, peer, found)
            peer = peer or rate

    for name in ("qpsk", "16qam", "64qam"):
        link, points = scenes.link(name), scenes.constellation(name)
        symbols = robust.equalize(link.samples, points, link.training, link.starts).symbols
        peer = rate_on(digital.constellation_soft_decoder_cf(points), symbols)
        show(f"{name}: stock soft decoder", peer)
        show(f"{name}: soft_demapper", rate_on(robust.soft_demapper(points), symbols), peer)


def separator() -> None:
    """for each antenna, at 40 dB SNR"""
    for antennas, size in ((2, 64), (2, 1024), (4, 1024), (8, 1024), (16, 4096)):
        block = robust.bca_separator(antennas, antennas, size)
        rate = rate_on(block, *scenes.mixture(antennas, 65536, 40)[0])
        quality = "{num_sources} sources at {mean:.0f} dB".format(
            **block.status(), mean=np.mean(block.status()["snr_db"])
        )
        show(f"{antennas} antennas, blocks of {size}", rate, note=quality)


def noise() -> None:
    """against the stock Gaussian source and channel model"""
    for kind in "cf":
        peer = source_rate(
            getattr(analog, f"noise_source_{kind}")(analog.GR_GAUSSIAN, 1), 3_000_000
        )
        show(f"stock noise_source_{kind}", peer)
        name = f"alpha_stable_noise_source_{kind}"
        show(name, source_rate(getattr(robust, name)(1.5)), peer)
    samples, taps = scenes.link().samples, [1, 0.3j, 0.1]
    peer = rate_on(channels.channel_model(0.1, 1e-3, 1, taps), samples)
    show("stock channel_model", peer)
    show("impulsive_channel", rate_on(robust.impulsive_channel(1.5, 25, taps, 1e-3), samples), peer)


def packet_link() -> None:
    """QPSK bursts of 100 bytes at 4 samples a symbol, back to back, GSNR 15 dB"""
    qpsk, rng = scenes.constellation("qpsk"), np.random.default_rng(0)
    payloads = [rng.bytes(100) for _ in range(2000)]
    air = np.concatenate(packets.transmit(payloads[:100], qpsk, 4))

    transmitter, items = robust.burst_transmitter(qpsk, 4, fill_gaps=True), 20 * len(air)
    for payload in payloads:
        transmitter.send(payload)
    idle = graph_seconds([blocks.null_source(gr.sizeof_gr_complex)], None, items)
    show("burst_transmitter", items / (graph_seconds([transmitter], None, items) - idle))

    air += links.impulsive(rng, len(air), 1.5, 15)
    for name in ("mccc", "detector"):
        receiver = robust.burst_receiver(qpsk, 4, receiver=name)
        rate = rate_on(receiver, air)
        counts = "{packets} packets, {payload_errors} bad".format_map(receiver.status())
        show(f"burst_receiver, {name}", rate, note=counts)
