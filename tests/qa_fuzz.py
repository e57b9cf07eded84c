# SPDX-License-Identifier: GPL-3.0-or-later
"""Odd arguments for every constructor, setter and array function: each call works, or raises an
error that names the argument."""

import os
import resource
import subprocess
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path
from unittest import skipIf

import harness
import mixtures
import numpy as np
from gnuradio import blocks, digital, gr, gr_unittest, robust
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from signals import QAM16, QPSK, as_constellation, make_link

EXAMPLES = int(os.environ.get("ROBUST_FUZZ_EXAMPLES", "60"))
RNG = np.random.default_rng(0)
LINK = make_link(RNG, frames=2, length=300, training=64).noisy(RNG, 25)
MIXED = mixtures.mix(RNG, mixtures.symbols(RNG, 2, len(LINK.samples)), 30)
QAM, TRAINING = as_constellation(QAM16), LINK.training.tolist()

RECEIVER = {"sps": 1, "adapt_after_training": True, "track_carrier": True, "carrier_bandwidth": 0.0}
EQUALIZER = RECEIVER | {
    "num_taps": 9,
    "num_feedback_taps": 0,
    "clip_impulses": True,
    "decision_delay": -1,
}
BLOCK = {
    "constellation": QAM,
    "training_sequence": TRAINING,
    "training_start_tag": "corr_est",
    "status_interval": 100,
}
ARRAY = {
    "samples": LINK.samples,
    "constellation": QAM,
    "training_sequence": TRAINING,
    "training_starts": LINK.starts,
}
BLANKER = {"mode": "clip", "max_length": 300, "threshold": 2.0, "status_interval": 100}
NOISE = {"alpha": 1.5, "scale": 1.0, "seed": 1}
HINTS = {"constellations": [QAM], "sps": None, "rolloff": 0.35}
HINTS |= {"num_sources": None, "wanted_band": None, "wanted_preamble": None}
BURSTS = {"constellation": QAM, "sps": 4, "rolloff": 0.35}
DEMODULATOR = {"sps": 2.0, "constellation": QAM, "carrier": 0.0, "training_sequence": []}
DEMODULATOR |= {"modulation": "linear", "rolloff": 0.0, "max_offset": 0.3, "receiver": "auto"}
DEMODULATOR |= {"max_clock_error": 0.002, "num_taps": 0, "num_feedback_taps": 0}
CONSTRUCTORS = {
    "demodulator": DEMODULATOR | {"input_type": "complex", "status_interval": 100},
    "mccc_equalizer": EQUALIZER | BLOCK | {"kernel_width": 0.0, "forgetting_factor": 0.0},
    "crls_equalizer": EQUALIZER | BLOCK | {"forgetting_factor": 0.0},
    "clms_equalizer": EQUALIZER | BLOCK | {"step_size": 0.0},
    "lad_equalizer": EQUALIZER | BLOCK | {"step_size": 0.0},
    "sequence_detector": RECEIVER | BLOCK | {"effort": 8},
    "adaptive_algorithm_rls": {"constellation": QAM, "forgetting_factor": 0.99},
    "adaptive_algorithm_mccc": {
        "constellation": QAM,
        "forgetting_factor": 0.99,
        "kernel_width": 0.0,
    },
    "soft_demapper": {"constellation": QAM},
    "impulse_blanker": BLANKER,
    "impulse_blanker_f": BLANKER,
    "preamble_detector": {
        "preamble": TRAINING,
        "sps": 1,
        "false_alarm_rate": 1e-6,
        "max_offset": 0.02,
    },
    "bca_separator": HINTS
    | {"num_inputs": 2, "num_outputs": 2, "block_size": 256, "adapt": True, "status_interval": 100},
    "alpha_stable_noise_source_c": NOISE | {"burst_length": 1},
    "alpha_stable_noise_source_f": NOISE | {"beta": 0.0},
    "impulsive_channel": {
        "alpha": 1.5,
        "gsnr_db": 20.0,
        "taps": [1, 0.5j],
        "frequency_offset": 0.0,
        "burst_length": 1,
        "signal_power": 1.0,
        "seed": 1,
    },
    "burst_transmitter": BURSTS | {"amplitude": 0.3, "fill_gaps": True},
    "burst_receiver": BURSTS | {"max_offset": 0.02, "receiver": "mccc"},
}
FUNCTIONS = {
    "demodulate": DEMODULATOR
    | {"samples": LINK.samples, "training_sequence": TRAINING, "soft_bits": True},
    "equalize": EQUALIZER
    | ARRAY
    | {
        "algorithm": "mccc",
        "kernel_width": 0.0,
        "step_size": 0.0,
        "forgetting_factor": 0.0,
        "taps": None,
    },
    "detect": RECEIVER | ARRAY | {"effort": 8, "soft_bits": True},
    "separate": HINTS | {"x": MIXED},
    "perimeter": {"y": MIXED[0]},
    "perimeter_contrast": {"y": MIXED},
    "alpha_stable": NOISE | {"size": 10, "beta": 0.0, "burst_length": 1, "dtype": np.complex64},
    "scale_for_gsnr": {"gsnr_db": 20.0, "alpha": 1.5, "signal_power": 1.0},
    "correntropy": {
        "a": MIXED,
        "b": 0,
        "sigma": 1.0,
        "kernel": robust.gaussian_kernel,
        "axis": -1,
        "polar": False,
    },
    "mccc_fit": {
        "regressors": MIXED.T,
        "desired": MIXED[0],
        "kernel_width": 0.0,
        "max_iterations": 5,
    },
    "select_simd_target": {"name": robust.simd_targets()[0]},
}

EDGES = [
    0,
    1,
    -1,
    2,
    3,
    8,
    16,
    64,
    256,
    257,
    2**31,
    -(2**63),
    2**64,
    10**400,
    True,
    None,
    "",
    "é\0",
]
EDGES += [0.5, 1e-320, 1e-38, 1e-12, 1e12, 1e38, 1e300, np.nan, np.inf, -np.inf, 1j, np.float32(2)]
EDGES += [np.uint8(3), b"1", [], [[]], [[1], [1, 2]], [None], ["1"], {}, (1, 2), object()]


@st.composite
def odd_arrays(draw):
    dtype = draw(arrays.scalar_dtypes() | st.sampled_from(["c8", ">c16", "f4"]))
    shape = draw(
        arrays.array_shapes(min_dims=0, max_dims=3, min_side=0)
        | st.sampled_from([64, 700, (2, 200), (3, 90)])
    )
    array = draw(arrays.arrays(dtype, shape))
    return draw(st.sampled_from([array, array.T, array[::-2] if array.ndim else array]))


@st.composite
def odd_constellations(draw):
    points = draw(
        st.lists(
            st.complex_numbers(width=64) | st.sampled_from(list(QAM16)), min_size=2, max_size=9
        )
    )
    return as_constellation(points)


def near(good):
    """Values of the right kind, which get past the checks more often."""
    if isinstance(good, np.ndarray | list) and np.asarray(good).dtype.kind == "c":
        with np.errstate(all="ignore"):
            scaled = [np.asarray(good) * gain for gain in (0, 1e-30, 1e-5, 99, 1e14, 1e30)]
        return st.sampled_from(
            [*scaled, np.asarray(good)[..., ::-3], np.real(good), np.ones_like(good)]
        )
    if good is QAM:
        return odd_constellations()
    return st.floats(0, 2) if isinstance(good, float) else st.integers(0, 20)


def odd(good):
    return st.one_of(near(good), near(good), st.sampled_from(EDGES), odd_arrays())


def asks_for_gigabytes(size):
    """That much noise is a valid request, but a slow one."""
    if not isinstance(size, int | np.ndarray) or np.asarray(size).dtype.kind not in "iu":
        return False
    return np.prod(size, dtype=float) > 1e7


def drive(block):
    """Runs it on a short link, and returns what comes out."""
    if isinstance(block, digital.adaptive_algorithm):
        block = digital.linear_equalizer(9, 1, block, True, TRAINING, harness.TAG)
    graph, sinks = gr.top_block(), []
    for port in range(block.input_signature().min_streams()):
        rows = MIXED if isinstance(block, robust.bca_separator) else [LINK.samples] * 2
        is_real = block.input_signature().sizeof_stream_item(port) == 4
        chain = [blocks.complex_to_real()] if is_real else []
        graph.connect(harness.source_of(rows[port % 2], LINK.starts), *chain, (block, port))
    for port in range(block.output_signature().min_streams()):
        size = block.output_signature().sizeof_stream_item(port)
        sinks.append(blocks.vector_sink_c() if size == 8 else blocks.vector_sink_f())
        graph.connect((block, port), blocks.head(size, 500), sinks[-1])
    if hasattr(block, "send"):
        block.send(bytes(300))
        graph.start()
        assert harness.wait_until(lambda: len(sinks[0].data()) == 500)
        graph.stop()
    else:
        graph.start()
    graph.wait()
    return [sink.data() for sink in sinks]


def fuzz(check, *arguments):
    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
    @given(st.data())
    def run(data):
        check(data, *arguments)

    run()


class OddArguments(gr_unittest.TestCase):
    @contextmanager
    def works_or_names(self, *names):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield
        except (TypeError, ValueError) as error:
            self.assertRegex(str(error), "|".join(rf"\b{name.removesuffix('s')}" for name in names))

    def each(self, table, check):
        for name, good in table.items():
            with self.subTest(name):
                fuzz(check, getattr(robust, name), good)

    def test_the_tables_cover_the_module(self):
        unfuzzed = {name for name in robust.__all__ if name.islower()} - {*CONSTRUCTORS, *FUNCTIONS}
        self.assertEqual(unfuzzed, {"simd_targets", "gaussian_kernel"})

    def call_oddly(self, data, function, good):
        keys = data.draw(st.lists(st.sampled_from(list(good)), min_size=1, max_size=2, unique=True))
        changed = {key: data.draw(odd(good[key]), label=key) for key in keys}
        assume(not asks_for_gigabytes(changed.get("size")))
        # A value can be fine alone, and make another argument wrong.
        with self.works_or_names(*good):
            return function(**good | changed)
        return None

    def test_functions(self):
        def check(data, function, good):
            result = self.call_oddly(data, function, good)
            for field in ("symbols", "sources", "soft_bits", "taps"):
                self.assertTrue(np.isfinite(getattr(result, field, 0)).all(), field)

        self.each(FUNCTIONS, check)

    def test_constructors(self):
        def check(data, make, good):
            if block := self.call_oddly(data, make, good):
                self.assertTrue(np.isfinite(drive(block)).all())

        self.each(CONSTRUCTORS, check)

    def test_setters(self):
        def check(data, make, good):
            block = make(**good)
            own = [name for name in [*good, "taps"] if hasattr(block, f"set_{name}")]
            for name in data.draw(st.lists(st.sampled_from(own), max_size=3)) if own else []:
                value = data.draw(odd(good.get(name, np.ones(9, complex))), label=name)
                with self.works_or_names(*good, "taps", f"set_{name}"):
                    getattr(block, f"set_{name}")(value)
            self.assertTrue(np.isfinite(drive(block)).all())

        self.each(CONSTRUCTORS, check)


def wild_levels(rng):
    """Stretches of symbols, silence and lone impulses, 600 dB apart."""
    pieces = []
    for _ in range(rng.integers(2, 7)):
        size = int(10 ** rng.uniform(1.5, 4.2))
        piece, kind = rng.choice(QAM16, size) * 10 ** rng.uniform(-15, 15), rng.random()
        if kind < 0.3:
            piece *= rng.random(size) < 10 ** rng.uniform(-3, 0)
        elif kind < 0.4:
            piece *= 0
        elif kind < 0.5:
            piece[rng.integers(size, size=3)] = 9e14
        pieces.append(piece)
    return np.concatenate(pieces)


class WildLevels(gr_unittest.TestCase):
    @given(st.integers(0, 2**31))
    @example(1812714501)
    @example(402445464)
    @example(538074084)
    def test_equalize_stays_finite_from_any_taps(self, seed):
        rng = np.random.default_rng(seed)
        samples, options = wild_levels(rng), {}
        if rng.random() < 0.7:
            options["taps"] = rng.normal(size=15) * 10 ** rng.uniform(-15, 15)
        if rng.random() < 0.6:
            options |= {"training_sequence": rng.choice(QAM16, 64), "training_starts": [5]}
        options |= {"clip_impulses": rng.random() < 0.7, "adapt_after_training": rng.random() < 0.7}
        self.assertTrue(np.isfinite(robust.equalize(samples, QAM16, **options).symbols).all())

    @given(st.integers(0, 2**31))
    def test_detect_stays_finite(self, seed):
        samples = np.r_[LINK.samples, wild_levels(np.random.default_rng(seed))]
        result = robust.detect(samples, QAM16, TRAINING, LINK.starts, effort=4, soft_bits=True)
        self.assertTrue(np.isfinite(result.soft_bits).all())

    @given(st.integers(0, 2**31), st.sampled_from(["linear", "msk"]))
    def test_demodulate_stays_finite(self, seed, modulation):
        rng = np.random.default_rng(seed)
        samples, points = wild_levels(rng), [1, -1]
        if modulation == "linear":
            samples, points = ((samples.real, points), (samples, QPSK))[rng.integers(2)]
        result = robust.demodulate(
            samples, rng.uniform(2, 9), points, modulation=modulation, soft_bits=True
        )
        self.assertTrue(np.isfinite(result.symbols).all() and np.isfinite(result.soft_bits).all())


def refuse_huge_sizes():
    """Each array takes no memory, and would take terabytes if it were copied."""
    huge, wide = np.broadcast_to(1j, 10**12), np.broadcast_to(1j, (10**6, 10**6))
    sizes = ("num_taps", "num_feedback_taps", "sps", "effort", "num_inputs", "num_outputs")
    too_large = dict.fromkeys((*sizes, "block_size", "burst_length", "max_iterations"), 2**31 - 1)
    too_large |= dict.fromkeys(("training_sequence", "preamble", "taps", "desired"), huge)
    too_large |= {"x": wide, "regressors": wide, "constellation": huge, "constellations": [huge]}
    too_large |= {"training_starts": np.broadcast_to(1, 10**12)}
    resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    for name, good in (CONSTRUCTORS | FUNCTIONS).items():
        for key in good.keys() & too_large.keys():
            with np.testing.assert_raises_regex((ValueError, TypeError), key.removesuffix("s")):
                print(name, key, flush=True)
                getattr(robust, name)(**good | {key: too_large[key]})


class Limits(gr_unittest.TestCase):
    @skipIf(harness.SANITIZED, "a sanitizer needs more address space than the cap")
    def test_huge_sizes_are_refused_at_once(self):
        command = [sys.executable, "-c", "import qa_fuzz; qa_fuzz.refuse_huge_sizes()"]
        done = subprocess.run(
            command, cwd=Path(__file__).parent, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stdout[-100:] + done.stderr)


if __name__ == "__main__":
    gr_unittest.main()
