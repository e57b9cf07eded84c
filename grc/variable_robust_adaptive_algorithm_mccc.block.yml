# SPDX-License-Identifier: GPL-3.0-or-later
id: variable_robust_adaptive_algorithm_mccc
label: MCCC Adaptive Algorithm
category: '[Robust]/Equalizers'
flags: [show_id, python]

parameters:
-   id: constellation
    label: Constellation
    dtype: raw
-   id: forgetting_factor
    label: Forgetting Factor
    dtype: real
    default: '0.999'
-   id: kernel_width
    label: Kernel Width
    dtype: real
    default: '0'
    hide: part

asserts:
- ${ 0.5 <= forgetting_factor <= 1 }
- ${ 0 <= kernel_width <= 1e12 }

value: ${ robust.adaptive_algorithm_mccc(constellation.base()) }

templates:
    imports: from gnuradio import robust
    var_make: self.${id} = ${id} = robust.adaptive_algorithm_mccc(${constellation}, ${forgetting_factor}, ${kernel_width})

documentation: |-
    Recursive least squares with the correntropy weight, which ignores impulses.
    Give this variable's ID to the stock Linear Equalizer or Decision Feedback Equalizer.

    It trains in about twice as many symbols as there are taps, at any input level, and holds the taps through silence.

    Forgetting Factor: the taps average over 1 / (1 - factor) symbols. Lower it for a fading channel.
    Kernel Width: at the constellation's scale; 0 is automatic.

    The MCCC Equalizer block is many times faster, and also follows the carrier.

file_format: 1
