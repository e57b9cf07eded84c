# SPDX-License-Identifier: GPL-3.0-or-later
"""The ends of a long flowgraph."""

from collections import deque

import numpy as np
import pmt
from gnuradio import gr
from harness import TAG

KEY = pmt.intern(TAG)
BUFFER_ITEMS = 1 << 16
WORK_DONE = -1


class Player(gr.sync_block):
    """Plays (rows, tag offsets) until they run out."""

    def __init__(self, ports, episodes):
        super().__init__("player", None, [np.complex64] * ports)
        self.set_min_output_buffer(BUFFER_ITEMS)
        self.episodes, self.rows, self.marks = episodes, np.empty((ports, 0)), np.empty(0, int)
        self.samples = self.played = 0

    def work(self, _, outputs):
        done = 0
        while done < len(outputs[0]) and self.has_more():
            count = min(self.rows.shape[1], len(outputs[0]) - done)
            for output, row in zip(outputs, self.rows, strict=True):
                output[done : done + count] = row[:count]
            for mark in self.marks[self.marks < count].tolist():
                self.add_item_tag(0, self.nitems_written(0) + done + mark, KEY, pmt.PMT_T)
            self.rows, self.marks = self.rows[:, count:], self.marks[self.marks >= count] - count
            done += count
        self.samples += done
        return done or WORK_DONE

    def has_more(self):
        if not self.rows.shape[1]:
            self.rows, self.marks = next(self.episodes, (self.rows, self.marks))
            self.played += 1
        return self.rows.shape[1] > 0


class Recorder(gr.sync_block):
    """Counts non-finite items, and keeps the last ones with their training tags."""

    def __init__(self, item_type, kept):
        super().__init__("recorder", [item_type], None)
        self.pieces, self.size, self.kept, self.non_finite = deque(), 0, kept, 0
        self.recording = False

    def work(self, inputs, _):
        [items] = inputs
        parts = items.view(np.float32)
        self.non_finite += not np.isfinite([parts.min(), parts.max()]).all()
        if self.recording:
            tags = self.get_tags_in_window(0, 0, len(items), KEY)
            self.pieces.append((items.copy(), [tag.offset - self.nitems_read(0) for tag in tags]))
            self.size += len(items)
            while self.size - len(self.pieces[0][0]) >= self.kept:
                self.size -= len(self.pieces.popleft()[0])
        return len(items)

    def tail(self):
        firsts = np.cumsum([0, *(len(items) for items, _ in self.pieces)])
        marks = [
            first + mark
            for first, (_, own) in zip(firsts, self.pieces, strict=False)
            for mark in own
        ]
        return np.concatenate([items for items, _ in self.pieces]), np.array(marks, int)


class Inbox(gr.basic_block):
    """Keeps the payloads of the last PDUs."""

    def __init__(self, kept):
        super().__init__("inbox", None, None)
        self.payloads = deque(maxlen=kept)
        self.message_port_register_in(pmt.intern("in"))
        self.set_msg_handler(pmt.intern("in"), self.keep)

    def keep(self, pdu):
        self.payloads.append(bytes(pmt.u8vector_elements(pmt.cdr(pdu))))
