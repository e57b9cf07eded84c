# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_sequence_detector
label: Sequence Detector
category: '[Robust]/Detection'
flags: [python, cpp]

parameters:
-   id: sps
    label: Samples/Symbol
    dtype: int
    default: '1'
-   id: constellation
    label: Constellation
    dtype: raw
-   id: training_sequence
    label: Training Sequence
    dtype: complex_vector
    default: '[]'
    hide: part
-   id: training_start_tag
    label: Training Start Tag
    dtype: string
    default: 'corr_est'
-   id: soft_bits
    label: Soft Bits Output
    dtype: bool
    default: 'False'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part
-   id: effort
    label: Effort (paths)
    category: Options
    dtype: int
    default: '64'
    hide: part
-   id: adapt_after_training
    label: Adapt After Training
    category: Options
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part
-   id: track_carrier
    label: Track Carrier
    category: Options
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part
-   id: status_interval
    label: Status Interval (symbols)
    category: Options
    dtype: int
    default: '10000'
    hide: part

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex
-   label: soft
    domain: stream
    dtype: float
    hide: ${ not soft_bits }
-   id: status
    domain: message
    optional: true

asserts:
- ${ 1 <= sps <= 2 }
- ${ constellation.dimensionality() == 1 }
- ${ 2 <= constellation.arity() <= 128 }
- ${ not soft_bits or constellation.arity() == 2 ** constellation.bits_per_symbol() }
- ${ 32 <= len(training_sequence) <= 1000000 }
- ${ 1 <= effort <= 256 }
- ${ status_interval >= 0 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.sequence_detector(
            sps=${sps},
            constellation=${constellation},
            training_sequence=${training_sequence},
            training_start_tag=${training_start_tag},
            effort=${effort},
            adapt_after_training=${adapt_after_training},
            track_carrier=${track_carrier},
            status_interval=${status_interval},
        )
    callbacks:
    - set_effort(${effort})
    - set_adapt_after_training(${adapt_after_training})
    - set_track_carrier(${track_carrier})
    - set_status_interval(${status_interval})

cpp_templates:
    includes: ['#include <gnuradio/robust/sequence_detector.h>']
    declarations: 'robust::sequence_detector::sptr ${id};'
    make: |-
        this->${id} = robust::sequence_detector::make(
            ${sps},
            ${constellation},
            {${", ".join("{%r, %r}" % (complex(x).real, complex(x).imag) for x in training_sequence())}},
            ${__import__('json').dumps(training_start_tag())});
        this->${id}->set_effort(${effort});
        this->${id}->set_adapt_after_training(${adapt_after_training});
        this->${id}->set_track_carrier(${track_carrier});
        this->${id}->set_status_interval(${status_interval});
    callbacks:
    - set_effort(${effort})
    - set_adapt_after_training(${adapt_after_training})
    - set_track_carrier(${track_carrier})
    - set_status_interval(${status_interval})
    link: ['gnuradio-robust']
    translations:
        'True': 'true'
        'False': 'false'

documentation: |-
    Takes the place of an equalizer, and finds the likeliest symbols under heavy-tailed noise. Multipath and oversampling spread a symbol over several samples, so one that an impulse has hit is outvoted. On a flat channel at 1 sample a symbol it gains nothing.

    It gives one decided point a symbol, and zero before the first training and in silence. It finds the channel, the carrier and the noise by itself.

    Samples/Symbol: 1 or 2.
    Constellation: a Constellation Object with up to 128 points.
    Training Sequence: 64 symbols or more (32 at least), at the constellation's scale.
    Training Start Tag: marks the sample at which the first training symbol arrives on its strongest path, and comes out on that symbol.
    Soft Bits Output: a float for each bit, high bit first and positive for a 1, ready for the FEC decoders.

    Effort: the most sequences that the search keeps, 1 to 256. More gives fewer errors, and costs time only near impulses.
    Adapt After Training: No freezes the channel and the noise model between training sequences.
    Track Carrier: finds an offset of up to 2.5% of the symbol rate, and follows it.
    Status Interval: the status port sends lock, EVM, carrier offset and fault counts this often; 0 sends nothing.

file_format: 1
