# SPDX-License-Identifier: GPL-3.0-or-later
"""Running a recording through a block into a file, in flat memory."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from gnuradio import gr
from numpy.typing import NDArray

BUFFER_ITEMS = 1 << 16
WORK_DONE = -1


class _PythonBlock(gr.sync_block):  # type: ignore[misc]
    """Ends the flowgraph on an exception, and keeps it for the main thread."""

    error: Exception | None = None

    def work(self, inputs: Sequence[NDArray[Any]], outputs: Sequence[NDArray[Any]]) -> int:
        try:
            return self.transfer(inputs or outputs)
        except Exception as error:
            self.error = error
            return WORK_DONE

    def transfer(self, buffers: Sequence[NDArray[Any]]) -> int:
        raise NotImplementedError


class _Source(_PythonBlock):
    def __init__(self, chunks: Iterable[NDArray[Any]], channels: int, report: Callable[[int], Any]):
        super().__init__("recording_source", None, [np.complex64] * channels)
        self.set_min_output_buffer(BUFFER_ITEMS)
        self._chunks, self._report = (chunk for chunk in chunks if chunk.size), report
        self._left: NDArray[Any] | None = np.empty((channels, 0))

    def transfer(self, buffers: Sequence[NDArray[Any]]) -> int:
        if self._left is not None and not self._left.size:
            self._left = next(self._chunks, None)
        if self._left is None:
            return WORK_DONE
        now, self._left = np.hsplit(self._left, [len(buffers[0])])
        for buffer, row in zip(buffers, now, strict=True):
            buffer[: len(row)] = row
        self._report(now.shape[1])
        return int(now.shape[1])


class _Sink(_PythonBlock):
    def __init__(self, file: BinaryIO, channels: int):
        super().__init__("recording_sink", [np.complex64] * channels, None)
        self._file = file

    def transfer(self, buffers: Sequence[NDArray[Any]]) -> int:
        self._file.write(np.stack(buffers, axis=1).astype("<c8", copy=False).data)
        return len(buffers[0])


def stream(
    chunks: Iterable[NDArray[Any]],
    block: Any,
    path: Path,
    report: Callable[[int], Any],
    ports: tuple[int, int],
) -> None:
    """Writes a block's outputs as interleaved complex64.

    `report` gets the size of each piece that is read. `ports` counts the inputs and outputs.
    """
    graph = gr.top_block()
    graph.handle_sigint = False
    with path.open("wb") as file:
        source, sink = _Source(chunks, ports[0], report), _Sink(file, ports[1])
        block.set_min_output_buffer(BUFFER_ITEMS)  # Each call into Python is slow.
        for port in range(ports[0]):
            graph.connect((source, port), (block, port))
        for port in range(ports[1]):
            graph.connect((block, port), (sink, port))
        try:
            graph.run()
        finally:
            graph.stop()
            graph.wait()
    if error := source.error or sink.error:
        raise error
