# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_demodulator
label: Demodulator
category: '[Robust]/Front End'
flags: [python]

parameters:
-   id: type
    label: Input Type
    dtype: enum
    default: 'complex'
    options: [complex, float]
    hide: part
-   id: sps
    label: Samples/Symbol
    dtype: real
    default: '4'
-   id: constellation
    label: Constellation
    dtype: raw
-   id: carrier
    label: Carrier (cycles/sample)
    dtype: real
    default: '0'
-   id: training_sequence
    label: Training Sequence
    dtype: complex_vector
    default: '[]'
    hide: ${ 'none' if training_sequence else 'part' }
-   id: modulation
    label: Modulation
    dtype: enum
    default: 'linear'
    options: [linear, pi/4, oqpsk, msk]
    option_labels: ['PSK, QAM or Levels', Pi/4-QPSK, OQPSK, MSK or GMSK]
    hide: ${ 'part' if modulation == 'linear' else 'none' }
-   id: rolloff
    label: Roll-off (0 = Learnt)
    category: Options
    dtype: real
    default: '0'
    hide: part
-   id: max_offset
    label: Max. Offset (cycles/symbol)
    category: Options
    dtype: real
    default: '0.45'
    hide: part
-   id: max_clock_error
    label: Max. Clock Error
    category: Options
    dtype: real
    default: '0.005'
    hide: part
-   id: receiver
    label: Receiver
    category: Options
    dtype: enum
    default: 'auto'
    options: [auto, mccc, crls, clms, lad, detector]
    option_labels: [Automatic, MCCC, CRLS, CLMS, LAD, Sequence Detector]
    hide: ${ 'part' if receiver == 'auto' else 'none' }
-   id: num_taps
    label: Taps (0 = Automatic)
    category: Options
    dtype: int
    default: '0'
    hide: part
-   id: num_feedback_taps
    label: Feedback Taps
    category: Options
    dtype: int
    default: '0'
    hide: part
-   id: status_interval
    label: Status Interval (symbols)
    category: Options
    dtype: int
    default: '10000'
    hide: part

inputs:
-   domain: stream
    dtype: ${ type }

outputs:
-   label: out
    domain: stream
    dtype: complex
-   label: soft
    domain: stream
    dtype: float
    optional: true
-   id: status
    domain: message
    optional: true

asserts:
- ${ sps == 1 or 1.2 <= sps <= 1000 }
- ${ -0.5 <= carrier <= 0.5 }
- ${ len(training_sequence) == 0 or len(training_sequence) >= 24 }
- ${ receiver != 'detector' or len(training_sequence) >= 48 }
- ${ rolloff == 0 or 0.1 <= rolloff <= 1 }
- ${ 0 <= max_offset <= 0.5 }
- ${ 0 <= max_clock_error <= 0.005 }
- ${ 0 <= num_taps <= 256 }
- ${ 0 <= num_feedback_taps <= 64 }
- ${ status_interval >= 0 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.demodulator(
            sps=${sps},
            constellation=${constellation},
            carrier=${carrier},
            training_sequence=${training_sequence},
            input_type="${type}",
            modulation="${modulation}",
            rolloff=${rolloff},
            max_offset=${max_offset},
            max_clock_error=${max_clock_error},
            receiver="${receiver}",
            num_taps=${num_taps},
            num_feedback_taps=${num_feedback_taps},
            status_interval=${status_interval},
        )
    callbacks:
    - set_status_interval(${status_interval})

documentation: |-
    From raw IQ samples or receiver audio to equalized symbols, with nothing to tune. It removes DC, IQ imbalance and impulses, filters, and finds the clock, the carrier and the channel from both sides of each symbol, so a burst loses no opening.

    Samples/Symbol: any number from 1.2 to 1000, right to Max. Clock Error (0.5%).
    Constellation: a Constellation Object. Use BPSK for 2-level FSK and for MSK.
    Carrier: the signal's frequency over the sample rate, right to Max. Offset. A float input with carrier 0 is baseband levels, such as an FM receiver's output.
    Training Sequence: optional. From 48 symbols it trains the receiver. From 24 it is a sync word, which resolves the rotation. Each one found is tagged corr_est.
    Receiver: the equalizers and the sequence detector are those of the other blocks. The detector needs a training sequence.

    The soft output has one value for each bit, positive for a 1. The tag "lock" says where the symbols become usable, and where they stop.

file_format: 1
