# SPDX-License-Identifier: GPL-3.0-or-later
"""Running blocks in tests."""

import functools
import os
import time
import unittest

import hypothesis
import numpy as np
import pmt
from gnuradio import blocks, gr, gr_unittest, robust
from signals import as_constellation

EQUALIZERS = ("mccc", "crls", "clms", "lad")
TAG = "corr_est"
SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")
"""AddressSanitizer reserves terabytes, and holds on to freed memory."""
TARGETS = robust.simd_targets()
assert TARGETS, "Highway reports no target for this CPU, so no test would run"

gr.logging().set_default_level(gr.log_levels.err)
hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40
)
hypothesis.settings.load_profile("seeded")


class SeededTestCase(gr_unittest.TestCase):
    """Gives each test a `self.rng` from its name. ROBUST_SEED, a number, selects other draws."""

    def setUp(self):
        robust.select_simd_target(TARGETS[0])
        other = [int(os.environ["ROBUST_SEED"])] if "ROBUST_SEED" in os.environ else []
        self.rng = np.random.default_rng([*self._testMethodName.encode(), *other])

    def assert_same(self, actual, expected):
        np.testing.assert_array_equal(actual, expected)


class TestCase(SeededTestCase):
    """Runs each test on every SIMD target of this CPU."""

    def __init_subclass__(cls):
        for name in unittest.defaultTestLoader.getTestCaseNames(cls):
            setattr(cls, name, on_every_target(getattr(cls, name)))


def on_every_target(test):
    @functools.wraps(test)
    def run_on_each(self):
        for target in TARGETS:
            SeededTestCase.setUp(self)
            robust.select_simd_target(target)
            with self.subTest(target=target):
                test(self)

    return run_on_each


class Trickle(gr.sync_block):
    """Passes a few items at a time. The limit given to top_block.run() misses the blocks."""

    def __init__(self, chunk):
        super().__init__("trickle", [np.complex64], [np.complex64])
        self.chunk = chunk

    def work(self, inputs, outputs):
        count = min(self.chunk, len(outputs[0]))
        outputs[0][:count] = inputs[0][:count]
        time.sleep(0)
        return count


class Stall(gr.sync_block):
    """Passes so many items, then nothing, and never ends: a live input that has paused."""

    def __init__(self, count):
        super().__init__("stall", [np.complex64], [np.complex64])
        self.left = count

    def work(self, inputs, outputs):
        count = min(self.left, len(outputs[0]))
        outputs[0][:count] = inputs[0][:count]
        self.left -= count
        time.sleep(1e-3)
        return count


def source_of(samples, starts=(), other_tags=(), repeat=False):
    """`other_tags` are (offset, key) or (offset, key, value)."""
    tags = [
        gr.python_to_tag((int(offset), pmt.intern(key), pmt.to_pmt(*value or [True]), pmt.PMT_F))
        for offset, key, *value in [*((start, TAG) for start in starts), *other_tags]
    ]
    return blocks.vector_source_c(np.asarray(samples, np.complex64).tolist(), repeat, 1, tags)


def tag_offsets(sink, key=TAG):
    return sorted(tag.offset for tag in sink.tags() if str(tag.key) == key)


def data_of(sink):
    return np.array(sink.data())


def run(source, block, chunk=None):
    """The sink behind the block's first output. Items go in and out `chunk` at a time."""
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    trickle = [Trickle(chunk)] if chunk else []
    if chunk:
        block.set_max_noutput_items(chunk)
    graph.connect(source, *trickle, block, sink)
    graph.run()
    return sink


def run_chain(samples, *chain, sink="c"):
    """The sink behind stock blocks, which need further input to give up the last samples."""
    graph, sink = gr.top_block(), getattr(blocks, f"vector_sink_{sink}")()
    graph.connect(source_of(np.pad(samples, (0, 300))), *chain, sink)
    graph.run()
    return sink


def messages_of(store):
    return [pmt.to_python(store.get_message(i)) for i in range(store.num_messages())]


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


def make_receiver(name, link, **options):
    shared = {
        "sps": link.sps,
        "constellation": as_constellation(link.points),
        "training_sequence": link.training.tolist(),
    }
    if name == "detector":
        return robust.sequence_detector(**shared | options)
    return getattr(robust, f"{name}_equalizer")(**{"num_taps": 21} | shared | options)


def receive(name, link, **options):
    """A block's output from the first training symbol on, and the block."""
    block = make_receiver(name, link, **options)
    sink = run(source_of(link.samples, link.starts), block)
    return data_of(sink)[tag_offsets(sink)[0] :], block


def equalize(link, algorithm="mccc", **options):
    """The array function's symbols from the first training symbol on, and its result."""
    options = {"algorithm": algorithm, "num_taps": 21, "sps": link.sps} | options
    result = robust.equalize(link.samples, link.points, link.training, link.starts, **options)
    return result.symbols[result.training_starts[0] :], result
