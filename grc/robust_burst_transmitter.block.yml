# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_burst_transmitter
label: Burst Transmitter
category: '[Robust]/Packet Link'
flags: [python]

parameters:
-   id: constellation
    label: Constellation
    dtype: raw
-   id: sps
    label: Samples/Symbol
    dtype: int
    default: '4'
-   id: rolloff
    label: Roll-off
    dtype: real
    default: '0.35'
    hide: part
-   id: amplitude
    label: RMS Amplitude
    dtype: real
    default: '0.35'
-   id: fill_gaps
    label: Fill Gaps with Zeros
    dtype: bool
    default: 'False'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part

inputs:
-   id: in
    domain: message

outputs:
-   domain: stream
    dtype: complex

asserts:
- ${ 2 <= constellation.arity() == 2 ** constellation.bits_per_symbol() }
- ${ 2 <= sps <= 64 }
- ${ 0.1 <= rolloff <= 1 }
- ${ 0 <= amplitude <= 1e6 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.burst_transmitter(
            constellation=${constellation},
            sps=${sps},
            rolloff=${rolloff},
            amplitude=${amplitude},
            fill_gaps=${fill_gaps},
        )
    callbacks:
    - set_amplitude(${amplitude})

documentation: |-
    Turns each PDU of 1 to 1,500 bytes into a burst with a preamble, a protected header, a CRC, a rate-1/2 convolutional code, interleaving and whitening. The burst is tagged tx_sob and tx_eob, as a USRP sink wants it.

    Constellation, Samples/Symbol, Roll-off: the Burst Receiver needs the same constellation, symbol rate and roll-off.
    RMS Amplitude: 0.35 keeps the peaks under 1.
    Fill Gaps with Zeros: Yes makes an endless stream, for a simulation or a file. Follow it with a Throttle.

file_format: 1
