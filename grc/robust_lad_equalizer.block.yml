# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_lad_equalizer
label: LAD Equalizer
category: '[Robust]/Equalizers'
flags: [python, cpp]

parameters:
-   id: num_taps
    label: Forward Taps
    dtype: int
    default: '15'
-   id: num_feedback_taps
    label: Feedback Taps
    dtype: int
    default: '0'
    hide: ${ 'none' if num_feedback_taps else 'part' }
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
-   id: extra_outputs
    label: Extra Outputs
    dtype: enum
    default: '0'
    options: ['0', '1', '2']
    option_labels: [None, Taps, Taps and Error]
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
-   id: clip_impulses
    label: Clip Impulses
    category: Options
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part
-   id: decision_delay
    label: Decision Delay (samples, -1 = Auto)
    category: Options
    dtype: int
    default: '-1'
    hide: part
-   id: status_interval
    label: Status Interval (symbols)
    category: Options
    dtype: int
    default: '10000'
    hide: part
-   id: step_size
    label: Step Size (0 = Auto)
    category: Options
    dtype: real
    default: '0'
    hide: ${ 'none' if step_size else 'part' }

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex
-   label: taps
    domain: stream
    dtype: complex
    vlen: ${ num_taps + num_feedback_taps }
    hide: ${ int(extra_outputs) < 1 }
-   label: error
    domain: stream
    dtype: complex
    hide: ${ int(extra_outputs) < 2 }
-   id: status
    domain: message
    optional: true

asserts:
- ${ 1 <= num_taps <= 256 }
- ${ 0 <= num_feedback_taps <= 64 }
- ${ 1 <= sps <= 8 }
- ${ constellation.dimensionality() == 1 }
- ${ len(training_sequence) <= 1000000 }
- ${ -1 <= decision_delay < num_taps }
- ${ status_interval >= 0 }
- ${ 0 <= step_size <= 1e30 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.lad_equalizer(
            num_taps=${num_taps},
            sps=${sps},
            constellation=${constellation},
            training_sequence=${training_sequence},
            training_start_tag=${training_start_tag},
            num_feedback_taps=${num_feedback_taps},
            adapt_after_training=${adapt_after_training},
            track_carrier=${track_carrier},
            clip_impulses=${clip_impulses},
            decision_delay=${decision_delay},
            status_interval=${status_interval},
            step_size=${step_size},
        )
    callbacks:
    - set_adapt_after_training(${adapt_after_training})
    - set_track_carrier(${track_carrier})
    - set_clip_impulses(${clip_impulses})
    - set_decision_delay(${decision_delay})
    - set_status_interval(${status_interval})
    - set_step_size(${step_size})

cpp_templates:
    includes: ['#include <gnuradio/robust/lad_equalizer.h>']
    declarations: 'robust::lad_equalizer::sptr ${id};'
    make: |-
        this->${id} = robust::lad_equalizer::make(
            ${num_taps},
            ${sps},
            ${constellation},
            {${", ".join("{%r, %r}" % (complex(x).real, complex(x).imag) for x in training_sequence())}},
            ${__import__('json').dumps(training_start_tag())},
            ${num_feedback_taps});
        this->${id}->set_adapt_after_training(${adapt_after_training});
        this->${id}->set_track_carrier(${track_carrier});
        this->${id}->set_clip_impulses(${clip_impulses});
        this->${id}->set_decision_delay(${decision_delay});
        this->${id}->set_status_interval(${status_interval});
        this->${id}->set_step_size(${step_size});
    callbacks:
    - set_adapt_after_training(${adapt_after_training})
    - set_track_carrier(${track_carrier})
    - set_clip_impulses(${clip_impulses})
    - set_decision_delay(${decision_delay})
    - set_status_interval(${status_interval})
    - set_step_size(${step_size})
    link: ['gnuradio-robust']
    translations:
        'True': 'true'
        'False': 'false'

documentation: |-
    Least-absolute-deviation equalizer: LMS on the sign of the error.

    It gives one item a symbol, at the constellation's own scale, and finds the input level, carrier, delay and memory by itself.

    Forward Taps: 1 to 256, one sample apart. Cover about four times the spread of the echoes.
    Feedback Taps: 0 to 64. They help on channels with deep notches.
    Samples/Symbol: 1 to 8.
    Constellation: a Constellation Object.
    Training Sequence: symbols at the constellation's scale; 64 or more are safe. If it is empty, the equalizer starts blind.
    Training Start Tag: marks the sample at which the first training symbol arrives on its strongest path, and comes out on that symbol.
    Extra Outputs: the taps (newest sample first, then the feedback taps), and the error (decision less output).

    Adapt After Training: No freezes the taps between training sequences.
    Track Carrier: finds an offset of up to 2.5% of the symbol rate, and follows it.
    Clip Impulses: clips the input at the level that gives the least error.
    Decision Delay: taps ahead of the symbol's own sample.
    Status Interval: the status port sends lock, EVM, carrier offset and fault counts this often; 0 sends nothing.
    Step Size: above 0, the taps follow the textbook update after every symbol. The step then has to suit the input level.

file_format: 1
