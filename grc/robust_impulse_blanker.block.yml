# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_impulse_blanker
label: Impulse Blanker
category: '[Robust]/Front End'
flags: [python, cpp]

parameters:
-   id: type
    label: Type
    dtype: enum
    default: 'complex'
    options: [complex, float]
    option_attributes:
        suffix: ['', _f]
    hide: part
-   id: mode
    label: Mode
    dtype: enum
    default: 'taper'
    options: [taper, clip, blank]
    option_labels: [Taper, Clip, Blank]
-   id: max_length
    label: Longest Pulse (samples)
    dtype: int
    default: '128'
-   id: threshold
    label: Threshold (0 = Automatic)
    dtype: real
    default: '0'
-   id: status_interval
    label: Status Interval (samples)
    category: Options
    dtype: int
    default: '100000'
    hide: part

inputs:
-   domain: stream
    dtype: ${ type }

outputs:
-   domain: stream
    dtype: ${ type }
-   id: status
    domain: message
    optional: true

asserts:
- ${ 1 <= max_length <= 65536 }
- ${ threshold == 0 or 1 <= threshold <= 1000 }
- ${ status_interval >= 0 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.impulse_blanker${type.suffix}(
            mode="${mode}",
            max_length=${max_length},
            threshold=${threshold},
            status_interval=${status_interval},
        )
    callbacks:
    - set_mode("${mode}")
    - set_threshold(${threshold})
    - set_status_interval(${status_interval})

cpp_templates:
    includes: ['#include <gnuradio/robust/impulse_blanker.h>']
    declarations: 'robust::impulse_blanker${type.suffix}::sptr ${id};'
    make: |-
        this->${id} = robust::impulse_blanker${type.suffix}::make(
            robust::blanker_mode::${mode}, ${max_length}, ${threshold});
        this->${id}->set_status_interval(${status_interval});
    callbacks:
    - set_threshold(${threshold})
    - set_status_interval(${status_interval})
    link: ['gnuradio-robust']

documentation: |-
    Tames impulses before a filter spreads them. Put it first, at the radio's full sample rate. It sets its own threshold, spares the start of a burst, and leaves a clean signal alone.

    Mode: Taper leaves less of a sample the larger it is. Clip limits its magnitude. Blank sets it to zero.
    Longest Pulse: a rise in level that lasts longer, or comes often, is signal. Keep it below half of your shortest burst. It adds to the latency.
    Threshold: a multiple of the input's upper-quartile magnitude, from 1 to 1000. With 0, the block learns the one that leaves the best SNR.
    Status Interval: the status port sends the share of samples hit this often; 0 sends nothing.

file_format: 1
