# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_impulse_blanker
label: Impulse Blanker
category: '[Robust]/Front End'
flags: [python, cpp]

parameters:
-   id: mode
    label: Mode
    dtype: enum
    default: 'taper'
    options: [taper, clip, blank]
    option_labels: [Taper, Clip, Blank]
-   id: status_interval
    label: Status Interval (samples)
    category: Options
    dtype: int
    default: '100000'
    hide: part

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex
-   id: status
    domain: message
    optional: true

asserts:
- ${ status_interval >= 0 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.impulse_blanker(
            mode="${mode}",
            status_interval=${status_interval},
        )
    callbacks:
    - set_mode("${mode}")
    - set_status_interval(${status_interval})

cpp_templates:
    includes: ['#include <gnuradio/robust/impulse_blanker.h>']
    declarations: 'robust::impulse_blanker::sptr ${id};'
    make: |-
        this->${id} = robust::impulse_blanker::make(robust::blanker_mode::${mode});
        this->${id}->set_status_interval(${status_interval});
    callbacks:
    - set_status_interval(${status_interval})
    link: ['gnuradio-robust']

documentation: |-
    Tames impulses before a filter spreads them. Put it first, at the radio's full sample rate. It sets its own threshold, spares the start of a burst, and leaves a clean signal alone.

    Mode: Taper leaves less of a sample the larger it is. Clip limits its magnitude. Blank sets it to zero.
    Status Interval: the status port sends the share of samples hit this often; 0 sends nothing.

file_format: 1
