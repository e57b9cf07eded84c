# SPDX-License-Identifier: GPL-3.0-or-later
"""One block's soak."""

import itertools
import resource
import sys
import threading
import time
from typing import NamedTuple

import numpy as np
from gnuradio import blocks, gr
from harness import SANITIZED

from .rig import Inbox, Player, Recorder
from .subjects import SUBJECTS
from .troubles import episodes

SETTLING_PASSES = 4
RESTARTS = 20
MOST_GROWTH_MB = 8


class Result(NamedTuple):
    samples: int
    faults: int
    calls: int
    restarts: int
    first_error: float
    last_error: float
    growth_mb: float
    problems: list


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


class Bench:
    """A subject in a flowgraph, which plays troubles until `calm` is set, and then clean passes."""

    def __init__(self, subject, troubles):
        self.subject, self.calm, self.graph = subject, threading.Event(), gr.top_block()
        troubled = itertools.takewhile(lambda _: not self.calm.is_set(), troubles)
        self.player = Player(len(subject.rows), itertools.chain(troubled, self.clean_passes()))
        kept = (SETTLING_PASSES + 2) * subject.rows.shape[1]
        self.recorders = [Recorder(item_type, kept) for item_type in subject.outputs]
        for port in range(len(subject.rows)):
            self.graph.connect((self.player, port), (subject.chain[0], port))
        if len(subject.chain) > 1:
            self.graph.connect(*subject.chain)
        for port, recorder in enumerate(self.recorders):
            self.graph.connect((subject.chain[-1], port), recorder)
        self.inbox = Inbox(1000)
        if not subject.outputs:
            self.graph.msg_connect(subject.chain[-1], "out", self.inbox, "in")
        self.optional = []

    def clean_passes(self):
        for recorder in self.recorders:
            recorder.recording = True
        self.subject.calm_down()
        yield from [(self.subject.rows, self.subject.starts)] * (SETTLING_PASSES + 1)

    def toggle_optional_ports(self):
        block = self.subject.chain[-1]
        for edge in self.optional:
            self.graph.disconnect(*edge)
        signature = block.output_signature()
        ports = range(len(self.recorders), 0 if self.optional else signature.max_streams())
        self.optional = [
            ((block, n), blocks.null_sink(signature.sizeof_stream_item(n))) for n in ports
        ]
        for edge in self.optional:
            self.graph.connect(*edge)

    def restart(self, by_locking):
        if by_locking:
            self.graph.lock()
            self.graph.unlock()
        else:
            self.graph.stop()
            self.graph.wait()
            if self.subject.has_optional_ports:
                self.toggle_optional_ports()
            self.graph.start()

    def wait_for(self, samples):
        while self.player.samples < samples:
            time.sleep(0.002)

    def final_error(self):
        self.calm.set()
        self.graph.wait()
        return self.subject.error(
            [recorder.tail() for recorder in self.recorders] or self.inbox.payloads
        )


class Meddler(threading.Thread):
    """Calls the subject's setters at random, a few hundred times a second."""

    def __init__(self, subject, rng):
        super().__init__()
        self.subject, self.rng, self.done = subject, rng, threading.Event()
        self.calls, self.finished = 0, False

    def run(self):
        while not self.done.wait(self.rng.exponential(0.003)):
            self.subject.meddle(self.rng)
            self.calls += 1
        self.finished = True


def soak(name, samples, seed):
    gr.logging().set_default_level(gr.log_levels.err)
    fresh = Bench(SUBJECTS[name](), [])
    fresh.graph.start()
    first_error = fresh.final_error()

    subject, rng = SUBJECTS[name](), np.random.default_rng([seed, 0])
    troubles = episodes(rng, subject.rows, subject.starts)
    bench = Bench(
        subject,
        troubles if subject.takes_input else itertools.repeat((subject.rows, subject.starts)),
    )
    meddler = Meddler(subject, np.random.default_rng([seed, 1]))
    bench.graph.start()
    meddler.start()
    # A restart begins the scheduler's counts again, so all come in the first 2%.
    for number in range(RESTARTS):
        bench.wait_for(samples * (number + 1) / RESTARTS / 50)
        bench.restart(by_locking=number % 2 and subject.takes_locking)
    bench.wait_for(samples / 4)
    early_peak = peak_megabytes()
    bench.wait_for(samples)
    growth = peak_megabytes() - early_peak
    meddler.done.set()
    meddler.join()
    last_error = bench.final_error()

    problems = {
        "a setter failed": not meddler.finished,
        "it never worked": not first_error < subject.usable_error,
        "more errors at the end": not last_error <= 1.3 * first_error + 0.002,
        "non-finite output": subject.stays_finite and any(r.non_finite for r in bench.recorders),
        "memory grows": growth > MOST_GROWTH_MB and not SANITIZED,
    }
    counts = (bench.player.samples, bench.player.played, meddler.calls, RESTARTS)
    return Result(
        *counts,
        first_error,
        last_error,
        growth,
        [text for text, found in problems.items() if found],
    )
