# SPDX-License-Identifier: GPL-3.0-or-later
"""The gr-robust command. Each subcommand is a module with add_arguments() and run()."""

import argparse
import importlib
import logging
import signal
import sys
from concurrent.futures import BrokenExecutor

from gnuradio import gr

from .outputs import to_json

COMMANDS = {
    "demo": "compare the receivers with a tuned stock equalizer on simulated links",
    "analyze": "measure how impulsive the noise in a recording is",
    "equalize": "equalize a recording",
    "separate": "separate the sources in a recording from several antennas",
    "reproduce": "redraw the figures of the two papers, and check their claims",
    "sweep": "simulate bit error rate against GSNR",
}


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="gr-robust",
        description="Try gr-robust on recordings and simulations, with no flowgraph.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if words[:1] == [name]:  # The others' imports would only slow the start.
            module = importlib.import_module(f".{name}", __name__)
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
            command.add_argument("--force", action="store_true", help="overwrite outputs")
            command.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser.parse_args(words)


def main() -> None:
    args = _parse(sys.argv[1:])
    gr.logging().set_default_level(gr.log_levels.err)
    logging.basicConfig(format=f"gr-robust {args.command}: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up too
    try:
        report = args.run(args)
    except (OSError, ValueError, ImportError, BrokenExecutor) as error:
        sys.exit(f"gr-robust {args.command}: {' '.join(str(error).split())}")
    except KeyboardInterrupt as interruption:
        print(f"gr-robust {args.command}: interrupted.", *interruption.args, file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # End quietly behind `head`.
    print(to_json(report.values) if args.json else report.text)
