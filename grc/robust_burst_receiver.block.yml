# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_burst_receiver
label: Burst Receiver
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
-   id: max_offset
    label: Max. Offset (cycles/symbol)
    dtype: real
    default: '0.02'
-   id: receiver
    label: Receiver
    dtype: enum
    default: 'mccc'
    options: [mccc, crls, clms, lad, detector]
    option_labels: [MCCC Equalizer, CRLS Equalizer, CLMS Equalizer, LAD Equalizer, Sequence Detector]
    hide: part

inputs:
-   domain: stream
    dtype: complex

outputs:
-   id: out
    domain: message
    optional: true
-   id: status
    domain: message
    optional: true

asserts:
- ${ 2 <= constellation.arity() == 2 ** constellation.bits_per_symbol() }
- ${ 2 <= sps <= 64 }
- ${ 0.1 <= rolloff <= 1 }
- ${ 0 <= max_offset <= 0.5 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.burst_receiver(
            constellation=${constellation},
            sps=${sps},
            rolloff=${rolloff},
            max_offset=${max_offset},
            receiver="${receiver}",
        )

documentation: |-
    Finds the Burst Transmitter's bursts at any gain, and gives the payloads that have a good CRC as PDUs. Inside are an impulse blanker, a matched filter, DC removal, a preamble detector, an equalizer and a Viterbi decoder.

    Constellation, Roll-off: the transmitter's.
    Samples/Symbol: of this input; 2 to 64.
    Max. Offset: the carrier offset to search, up to 0.5 of the symbol rate. An RTL-SDR may need 0.1.

    The status port sends the packet counts, error rate, EVM, SNR and carrier offset after each frame. A Function Probe on summary() gives them as one line.

file_format: 1
