# SPDX-License-Identifier: GPL-3.0-or-later
"""A stand-in for rtl_tcp on 127.0.0.1: it prints its port, then serves a cu8 file once."""

import contextlib
import socket
import struct
import sys
import time
from pathlib import Path

R820T, GAIN_STEPS = 5, 29

with socket.create_server(("127.0.0.1", 0)) as server:
    server.settimeout(30)
    print(server.getsockname()[1], flush=True)
    client, _ = server.accept()
    with client, contextlib.suppress(OSError):
        client.sendall(b"RTL0" + struct.pack(">II", R820T, GAIN_STEPS))
        client.sendall(Path(sys.argv[1]).read_bytes())
        # The client never returns from a read on a closed socket, so idle samples follow.
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            client.sendall(bytes([127, 128]) * 8192)
            time.sleep(0.002)
