# SPDX-License-Identifier: GPL-3.0-or-later
"""Running a recording through the demodulator into a file, in flat memory."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .._arrays import Samples
from ..demodulation import Demodulation, DemodulationStream
from ..experiments.parallel import progress
from ..recordings import Recording

MOST_STARTS = 100_000
SAMPLE_SIZE = 6000


class SymbolWriter:
    """Writes symbols as complex64, and keeps what a summary needs."""

    def __init__(self, from_first_training: bool) -> None:
        self.skipped = 0
        """Symbols that came before the file's first."""
        self.training_starts: list[int] = []
        """The first MOST_STARTS, as places in the file."""
        self.locked_sample: Samples = np.empty(0, np.complex64)
        """Up to SAMPLE_SIZE of the locked symbols, evenly spread."""
        self._waits = from_first_training
        self._written = self._locked = 0
        self._stride = 1

    def write(self, recording: Recording, stream: DemodulationStream, path: Path) -> dict[str, Any]:
        """Returns the demodulator's status at the end."""
        with path.open("wb") as file, progress(recording.length, "S") as bar:
            for [samples] in recording.chunks():
                self._append(stream.process(samples), file)
                bar.update(len(samples))
            last = stream.process((), is_last=True)
            self._append(last, file)
        return last.status

    def _append(self, part: Demodulation, file: BinaryIO) -> None:
        first = 0
        if self._waits:
            self._waits = not part.training_starts.size
            first = len(part.symbols) if self._waits else int(part.training_starts[0])
            self.skipped += first
        room = MOST_STARTS - len(self.training_starts)
        self.training_starts += (part.training_starts[:room] + self._written - first).tolist()
        file.write(part.symbols[first:].astype("<c8", copy=False).data)
        self._written += len(part.symbols) - first

        locked = part.symbols[first:][part.locked[first:]]
        picked = locked[-self._locked % self._stride :: self._stride]
        self.locked_sample = np.concatenate([self.locked_sample, picked])
        self._locked += len(locked)
        while len(self.locked_sample) > SAMPLE_SIZE:
            self.locked_sample, self._stride = self.locked_sample[::2], 2 * self._stride
