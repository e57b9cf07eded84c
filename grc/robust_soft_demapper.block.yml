# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_soft_demapper
label: Robust Soft Demapper
category: '[Robust]/Detection'
flags: [python]

parameters:
-   id: constellation
    label: Constellation
    dtype: raw

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: float

asserts:
- ${ constellation.dimensionality() == 1 }
- ${ 2 <= constellation.arity() == 2 ** constellation.bits_per_symbol() <= 4096 }

templates:
    imports: from gnuradio import robust
    make: robust.soft_demapper(${constellation})

documentation: |-
    Turns symbols from any equalizer into soft bits that an impulse cannot make overconfident. It learns the noise's level and tails by itself.

    The output has a float for each bit, high bit first and positive for a 1. Each is a quarter of the log-likelihood ratio, limited to 2.6, so it feeds the FEC decoders directly.

    Constellation: a Constellation Object whose size is a power of two. The input must be at its scale.

file_format: 1
