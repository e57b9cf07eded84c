# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the GRC descriptors of the equalizers and the sequence detector into a folder.

CMake runs it, where pip may hide all but the standard library. So it writes JSON, which is YAML.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

YES_NO = {"dtype": "bool", "options": ["True", "False"], "option_labels": ["Yes", "No"]}
COMPLEX_STREAM = {"domain": "stream", "dtype": "complex"}


class Parameter(NamedTuple):
    id: str
    label: str
    help: str
    fields: dict[str, Any]
    """The rest of its entry in the descriptor."""
    asserts: Sequence[str] = ()
    is_argument: bool = True
    """False if it only shows ports."""
    has_setter: bool = False


def integer(default: int) -> dict[str, Any]:
    return {"dtype": "int", "default": str(default)}


def option(name: str, label: str, text: str, fields: dict[str, Any], *asserts: str) -> Parameter:
    """On the Options tab, and free to change while the flowgraph runs."""
    placed = {"category": "Options", "hide": "part"} | fields
    return Parameter(name, label, text, placed, asserts, has_setter=True)


def switch(name: str, label: str, text: str) -> Parameter:
    return option(name, label, text, YES_NO | {"default": "True"})


def shown_when_set(name: str) -> dict[str, Any]:
    return {"hide": f"${{ 'none' if {name} else 'part' }}"}


def automatic(name: str, label: str, text: str, most: str) -> Parameter:
    """An option from 0 to `most`, which the block chooses itself when it is 0."""
    fields = {"dtype": "real", "default": "0"} | shown_when_set(name)
    return option(name, f"{label} (0 = Auto)", text, fields, f"0 <= {name} <= {most}")


def sps(text: str, most: int) -> Parameter:
    return Parameter("sps", "Samples/Symbol", text, integer(1), [f"1 <= sps <= {most}"])


def constellation(text: str, *asserts: str) -> Parameter:
    checks = ["constellation.dimensionality() == 1", *asserts]
    return Parameter("constellation", "Constellation", text, {"dtype": "raw"}, checks)


def training(text: str, shortest: int) -> list[Parameter]:
    return [
        Parameter(
            "training_sequence",
            "Training Sequence",
            text,
            {"dtype": "complex_vector", "default": "[]", "hide": "part"},
            [f"{shortest} <= len(training_sequence) <= 1000000"],
        ),
        Parameter(
            "training_start_tag",
            "Training Start Tag",
            "marks the sample at which the first training symbol arrives on its strongest path,"
            " and comes out on that symbol.",
            {"dtype": "string", "default": "corr_est"},
        ),
    ]


def shared_options(adapted: str) -> list[Parameter]:
    """What every receiver has."""
    return [
        switch(
            "adapt_after_training",
            "Adapt After Training",
            f"No freezes {adapted} between training sequences.",
        ),
        switch(
            "track_carrier",
            "Track Carrier",
            "finds an offset of up to 5% of the symbol rate, and follows it.",
        ),
        automatic(
            "carrier_bandwidth",
            "Carrier Loop Bandwidth",
            "in radians a symbol, as for the Costas loop. Automatic is as narrow as the carrier"
            " allows.",
            most="0.2",
        ),
        option(
            "status_interval",
            "Status Interval (symbols)",
            "the status port sends lock, EVM, carrier offset and fault counts this often;"
            " 0 sends nothing.",
            integer(10000),
            "status_interval >= 0",
        ),
    ]


def descriptor(
    name: str,
    label: str,
    category: str,
    summary: str,
    parameters: list[Parameter],
    extra_outputs: list[dict[str, Any]],
) -> dict[str, Any]:
    def help_lines(of_options: bool) -> str:
        listed = (each for each in parameters if each.has_setter == of_options)
        return "\n".join(f"{each.label.split(' (')[0]}: {each.help}" for each in listed)

    arguments = "".join(
        f"    {each.id}=${{{each.id}}},\n" for each in parameters if each.is_argument
    )
    return {
        "id": f"robust_{name}",
        "label": label,
        "category": f"[Robust]/{category}",
        "flags": ["python"],  # GRC cannot generate C++ for a Constellation Object.
        "parameters": [{"id": each.id, "label": each.label} | each.fields for each in parameters],
        "inputs": [COMPLEX_STREAM],
        "outputs": [
            COMPLEX_STREAM,
            *extra_outputs,
            {"id": "status", "domain": "message", "optional": True},
        ],
        "asserts": [f"${{ {check} }}" for each in parameters for check in each.asserts],
        "templates": {
            "imports": "from gnuradio import robust",
            "make": f"robust.{name}(\n{arguments})",
            "callbacks": [
                f"set_{each.id}(${{{each.id}}})" for each in parameters if each.has_setter
            ],
        },
        "documentation": "\n\n".join([summary, help_lines(False), help_lines(True)]),
        "file_format": 1,
    }


def equalizer(algorithm: str, summary: str, *own_options: Parameter) -> dict[str, Any]:
    parameters = [
        Parameter(
            "num_taps",
            "Forward Taps",
            "1 to 256, one sample apart. Cover about four times the spread of the echoes.",
            integer(15),
            ["1 <= num_taps <= 256"],
        ),
        Parameter(
            "num_feedback_taps",
            "Feedback Taps",
            "0 to 64. They help on channels with deep notches.",
            integer(0) | shown_when_set("num_feedback_taps"),
            ["0 <= num_feedback_taps <= 64"],
        ),
        sps("1 to 8.", most=8),
        constellation("a Constellation Object."),
        *training(
            "symbols at the constellation's scale; 64 or more are safe. If it is empty, the"
            " equalizer starts blind.",
            shortest=0,
        ),
        Parameter(
            "extra_outputs",
            "Extra Outputs",
            "the taps (newest sample first, then the feedback taps), and the error (decision less"
            " output).",
            {
                "dtype": "enum",
                "default": "0",
                "options": ["0", "1", "2"],
                "option_labels": ["None", "Taps", "Taps and Error"],
                "hide": "part",
            },
            is_argument=False,
        ),
        *shared_options("the taps"),
        switch(
            "clip_impulses",
            "Clip Impulses",
            "clips the input at the level that gives the least error.",
        ),
        option(
            "decision_delay",
            "Decision Delay (samples, -1 = Auto)",
            "taps ahead of the symbol's own sample.",
            integer(-1),
            "-1 <= decision_delay < num_taps",
        ),
        *own_options,
    ]
    taps = {
        "label": "taps",
        "vlen": "${ num_taps + num_feedback_taps }",
        "hide": "${ int(extra_outputs) < 1 }",
    }
    error = {"label": "error", "hide": "${ int(extra_outputs) < 2 }"}
    return descriptor(
        f"{algorithm}_equalizer",
        f"{algorithm.upper()} Equalizer",
        "Equalizers",
        f"{summary}\n\nIt gives one item a symbol, at the constellation's own scale, and finds the"
        " input level, carrier, delay and memory by itself.",
        parameters,
        [COMPLEX_STREAM | taps, COMPLEX_STREAM | error],
    )


def equalizers() -> list[dict[str, Any]]:
    forgetting_factor = automatic(
        "forgetting_factor",
        "Forgetting Factor",
        "above 0, the taps follow the textbook RLS recursion after every symbol. That is much"
        " slower.",
        most="1",
    )
    kernel_width = automatic(
        "kernel_width",
        "Kernel Width",
        "sigma in the weight exp(-|e|^2 / (2 sigma^2)), at the constellation's scale.",
        most="1e12",
    )
    step_size = automatic(
        "step_size",
        "Step Size",
        "above 0, the taps follow the textbook update after every symbol. The step then has to"
        " suit the input level.",
        most="1e30",
    )
    return [
        equalizer(
            "mccc",
            "Maximum complex correntropy equalizer: least squares that gives impulses next to no"
            " weight. Choose this one first.",
            forgetting_factor,
            kernel_width,
        ),
        equalizer(
            "crls",
            "Complex recursive least-squares equalizer. It weighs all errors alike, so it suits"
            " Gaussian noise.",
            forgetting_factor,
        ),
        equalizer(
            "clms",
            "Complex least-mean-squares equalizer. It is faster than MCCC, and slower to follow a"
            " deep fade.",
            step_size,
        ),
        equalizer(
            "lad", "Least-absolute-deviation equalizer: LMS on the sign of the error.", step_size
        ),
    ]


def detector() -> dict[str, Any]:
    parameters = [
        sps("1 or 2.", most=2),
        constellation(
            "a Constellation Object with up to 128 points.", "2 <= constellation.arity() <= 128"
        ),
        *training("64 symbols or more (32 at least), at the constellation's scale.", shortest=32),
        Parameter(
            "soft_bits",
            "Soft Bits Output",
            "a float for each bit, high bit first and positive for a 1, ready for the FEC"
            " decoders.",
            YES_NO | {"default": "False", "hide": "part"},
            ["not soft_bits or constellation.arity() == 2 ** constellation.bits_per_symbol()"],
            is_argument=False,
        ),
        option(
            "effort",
            "Effort (paths)",
            "the most sequences that the search keeps, 1 to 256. More gives fewer errors, and"
            " costs time only near impulses.",
            integer(64),
            "1 <= effort <= 256",
        ),
        *shared_options("the channel and the noise model"),
    ]
    return descriptor(
        "sequence_detector",
        "Sequence Detector",
        "Detection",
        "Takes the place of an equalizer, and finds the likeliest symbols under heavy-tailed noise."
        " Multipath and oversampling spread a symbol over several samples, so one that an impulse"
        " has hit is outvoted. On a flat channel at 1 sample a symbol it gains nothing.\n\n"
        "It gives one decided point a symbol, and zero before the first training and in silence."
        " It finds the channel, the carrier and the noise by itself.",
        parameters,
        [{"label": "soft", "domain": "stream", "dtype": "float", "hide": "${ not soft_bits }"}],
    )


if __name__ == "__main__":
    for block in [*equalizers(), detector()]:
        Path(sys.argv[1], f"{block['id']}.block.yml").write_text(
            f"# SPDX-License-Identifier: GPL-3.0-or-later\n{json.dumps(block, indent=2)}\n"
        )
