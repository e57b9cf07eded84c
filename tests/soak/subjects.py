# SPDX-License-Identifier: GPL-3.0-or-later
"""Each block with its signal, its setters, and a measure of its errors in the last pass."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import mixtures
import numpy as np
import pmt
from gnuradio import blocks, digital, gr, robust
from gnuradio.robust.experiments import packets
from harness import EQUALIZERS, TAG, make_receiver
from signals import QAM16, QPSK, as_constellation, impulsive, make_link, nearest

QAM = as_constellation(QAM16)
NO_TAGS = np.empty(0, int)
FLAG = (True, False)
INTERVALS = (10_000, 0, 1, -1)


@dataclass
class Subject:
    chain: list
    rows: np.ndarray
    starts: np.ndarray
    error: Callable
    """Of (items, tags) for each output, or of the payloads if there is no output."""
    settings: dict = field(default_factory=dict)
    """Values for each setter. The first is the default, and some are refused."""
    actions: tuple = ()
    """Other calls, which are given a generator."""
    outputs: tuple = (np.complex64,)
    target: object = None
    on_calm: Callable = lambda: None
    usable_error: float = 0.05
    has_optional_ports: bool = False
    stays_finite: bool = True
    takes_input: bool = True
    takes_locking: bool = True
    """unlock() moves the tags of a block with history, which the stock equalizers have."""

    def __post_init__(self):
        self.rows = np.atleast_2d(self.rows).astype(np.complex64)
        self.target = self.target or self.chain[0]

    def meddle(self, rng):
        if self.actions and (not self.settings or rng.random() < 0.2):
            self.actions[rng.integers(len(self.actions))](rng)
        elif self.settings:
            name, values = list(self.settings.items())[rng.integers(len(self.settings))]
            # Mostly the default, since some settings are slow.
            value = values[rng.integers(len(values)) * (rng.random() < 0.2)]
            with suppress(ValueError):
                getattr(self.target, f"set_{name}")(value)

    def calm_down(self):
        for name, values in self.settings.items():
            getattr(self.target, f"set_{name}")(values[0])
        self.on_calm()


def seeded():
    return np.random.default_rng(0)


def link_at(sps=1, points=QAM16, gsnr_db=28):
    rng = seeded()
    link = make_link(rng, points, frames=64, length=2048 // sps, sps=sps)
    return link.off_frequency(1e-3).impulsive(rng, 1.5, gsnr_db)


def symbol_errors(link, outputs):
    [(symbols, marks)] = outputs
    return link.error_rate(symbols[marks[-len(link.starts)] :])


def receiver(name, sps=1, **options):
    link = link_at(sps)
    block = make_receiver(name, link, **options)
    settings = {"adapt_after_training": FLAG, "track_carrier": FLAG, "status_interval": INTERVALS}
    settings |= {"carrier_bandwidth": (0, 0.002, 0.2, -1)}
    actions = [lambda _: block.reset(), lambda _: block.status()]
    if name == "detector":
        settings["effort"] = (64, 1, 256, 0)
        actions.append(lambda _: block.impulse_response())
    else:
        # A delay that was chosen for a faulty channel stays until the next restart, so it is fixed.
        settings |= {
            "clip_impulses": FLAG,
            "decision_delay": (block.decision_delay(), -1, 0, 20, 21),
        }
        textbook = "forgetting_factor" if name in ("mccc", "crls") else "step_size"
        settings[textbook] = (0, 0.99, 1e-3, -1)
        size = len(block.taps())
        actions.append(
            lambda rng: block.set_taps(rng.normal(size=size) * 10 ** rng.uniform(-15, 15))
        )
    if name == "mccc":
        settings["kernel_width"] = (0, 1e-6, 0.3, 1e6)
    error = partial(symbol_errors, link)
    return Subject(
        [block], link.samples, link.starts, error, settings, tuple(actions), has_optional_ports=True
    )


def blind():
    link, subject = link_at(), receiver("mccc", training_sequence=[], num_feedback_taps=2)
    subject.error = lambda outputs: link.blind_error_rate(outputs[0][0][-len(link.samples) :], 0)
    return subject


def in_stock_equalizer(make):
    link = make_link(seeded(), frames=64, length=2048).noisy(seeded(), 20)
    block = digital.decision_feedback_equalizer(
        11, 2, 1, make(QAM), True, link.training.tolist(), TAG
    )
    return Subject(
        [block],
        link.samples,
        link.starts + 6,
        partial(symbol_errors, link),
        stays_finite=False,
        takes_locking=False,
    )


def blanker():
    rng, block = seeded(), robust.impulse_blanker()
    sent = rng.choice(QPSK, 16384)
    samples = np.repeat(sent, 8) + impulsive(rng, 8 * len(sent), 1.3, 8)

    def error(outputs):
        return np.mean(nearest(QPSK, outputs[0][0][-len(samples) :].reshape(-1, 8).mean(1)) != sent)

    settings = {
        "mode": ("taper", "clip", "blank", "soft"),
        "threshold": (0, 1, 1000, -1),
        "status_interval": INTERVALS,
    }
    return Subject([block], samples, NO_TAGS, error, settings, (lambda _: block.share_hit(),))


def preamble_detector():
    link = link_at(2, QPSK, 15)
    block = robust.preamble_detector(link.training.tolist(), 2)

    def error(outputs):
        [(samples, marks)] = outputs
        found = marks - (len(samples) - len(link.samples))
        return np.mean(abs(found[:, None] - link.starts).min(0) > 1)

    return Subject(
        [block], link.samples, NO_TAGS, error, {"false_alarm_rate": (1e-7, 1e-2, 1e-15, 1)}
    )


def demapper():
    rng, block = seeded(), robust.soft_demapper(QAM)
    labels = rng.integers(16, size=65536)
    bits = (labels[:, None] >> np.arange(3, -1, -1) & 1).ravel()

    def error(outputs):
        """Each soft bit's own chance of being wrong counts too."""
        return np.mean(1 / (1 + np.exp(4 * outputs[0][0][-len(bits) :] * (2 * bits - 1))))

    samples = QAM16[labels] + impulsive(rng, len(labels), 1.5, 22)
    actions = (lambda _: block.reset(), lambda _: block.freedom())
    return Subject([block], samples, NO_TAGS, error, {}, actions, (np.float32,))


def separator():
    rng, block = seeded(), robust.bca_separator(3, 2)
    sources = mixtures.symbols(rng, 2, 65536)

    def error(outputs):
        return mixtures.match(np.array([items[-65536:] for items, _ in outputs]), sources)[0].mean()

    settings, rows = (
        {"adapt": FLAG, "status_interval": INTERVALS},
        mixtures.mix(rng, sources, 25, 3),
    )
    actions = (lambda _: block.reset(), lambda _: block.status())
    return Subject([block], rows, NO_TAGS, error, settings, actions, (np.complex64,) * 2)


def paced(source):
    """The source, for as long as an input of zeros lasts."""
    stream = gr.io_signature(1, 1, gr.sizeof_gr_complex)
    whole, adder = gr.hier_block2("paced", stream, stream), blocks.add_cc()
    real = source.output_signature().sizeof_stream_item(0) == gr.sizeof_float
    whole.connect(whole, adder, whole)
    whole.connect(source, *[blocks.float_to_complex()] * real, (adder, 1))
    return whole


def noise_error(outputs, scale=1):
    """How far the characteristic function at 1 / scale is from 1 / e, beyond chance."""
    return max(abs(np.cos(outputs[0][0][-200_000:].real / scale).mean() - np.exp(-1)) - 0.006, 0)


def noise_source(make, **shape):
    source = make(1.5, seed=1)
    settings = {"alpha": (1.5, 2, 0.01, 0), "scale": (1, 0, 1e30, -1)} | shape
    zeros = np.zeros(1 << 17)
    return Subject(
        [paced(source)], zeros, NO_TAGS, noise_error, settings, target=source, takes_input=False
    )


def channel():
    block = robust.impulsive_channel(seed=1)
    settings = {"gsnr_db": (0, -20, 200), "alpha": (1.5, 2, 0.3, 3), "taps": ([1], [0.1, 1j], [0])}
    settings |= {
        "frequency_offset": (0.01, -0.5, 1),
        "burst_length": (1, 1000),
        "signal_power": (1, 1e-6),
    }
    return Subject([block], np.zeros(1 << 17), NO_TAGS, noise_error, settings, stays_finite=False)


PAYLOADS = [bytes([n]) * (1 + 7 * n) for n in range(20)]
JUNK = (
    pmt.PMT_NIL,
    pmt.intern("text"),
    pmt.make_dict(),
    pmt.make_u8vector(5, 0),
    pmt.cons(pmt.PMT_NIL, pmt.PMT_NIL),
    pmt.cons(pmt.from_long(1), pmt.make_u8vector(0, 0)),
    pmt.cons(pmt.PMT_NIL, pmt.make_u8vector(100_000, 0)),
    pmt.cons(pmt.PMT_NIL, pmt.make_c32vector(8, 0)),
)


def lost(payloads):
    return 1 - len(set(PAYLOADS) & set(payloads)) / len(PAYLOADS)


def burst_transmitter():
    block = robust.burst_transmitter(QAM, 2, fill_gaps=True)
    inbox = block._framer.to_basic_block()
    actions = (
        lambda rng: block.send(rng.bytes(rng.integers(1, 1501))),
        lambda rng: inbox._post(pmt.intern("in"), JUNK[rng.integers(len(JUNK))]),
    )
    return Subject(
        [paced(block)],
        np.zeros(1 << 18),
        NO_TAGS,
        lambda outputs: lost(packets.receive(outputs[0][0], robust.burst_receiver(QAM, 2))),
        {"amplitude": (0.35, 0, 1e6, -1)},
        actions,
        target=block,
        on_calm=lambda: [block.send(payload) for payload in PAYLOADS],
        takes_input=False,
    )


def burst_receiver():
    rng, qpsk = seeded(), as_constellation(QPSK)
    bursts = [packets.propagate(rng, burst, 4)[0] for burst in packets.transmit(PAYLOADS, qpsk, 4)]
    air = np.concatenate([np.pad(burst, (0, 900)) for burst in bursts])
    block = robust.burst_receiver(qpsk, 4)

    def error(payloads):
        return lost(list(payloads)[-len(PAYLOADS) :])

    air += impulsive(rng, len(air), 1.5, 20)
    return Subject([block], air, NO_TAGS, error, {}, (lambda _: block.summary(),), ())


SUBJECTS = {f"{name}_equalizer": partial(receiver, name) for name in EQUALIZERS} | {
    "mccc_with_feedback": partial(receiver, "mccc", 2, num_feedback_taps=4),
    "mccc_blind": blind,
    "sequence_detector": partial(receiver, "detector", 2),
    "adaptive_algorithm_rls": partial(in_stock_equalizer, robust.adaptive_algorithm_rls),
    "adaptive_algorithm_mccc": partial(in_stock_equalizer, robust.adaptive_algorithm_mccc),
    "impulse_blanker": blanker,
    "preamble_detector": preamble_detector,
    "soft_demapper": demapper,
    "bca_separator": separator,
    "alpha_stable_noise_source_c": partial(
        noise_source, robust.alpha_stable_noise_source_c, burst_length=(1, 10**6, 0)
    ),
    "alpha_stable_noise_source_f": partial(
        noise_source, robust.alpha_stable_noise_source_f, beta=(0, 1, -1, 2)
    ),
    "impulsive_channel": channel,
    "burst_transmitter": burst_transmitter,
    "burst_receiver": burst_receiver,
}
