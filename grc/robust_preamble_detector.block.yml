# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_preamble_detector
label: Preamble Detector
category: '[Robust]/Front End'
flags: [python, cpp]

parameters:
-   id: preamble
    label: Preamble (symbols)
    dtype: complex_vector
    default: '[]'
-   id: sps
    label: Samples/Symbol
    dtype: int
    default: '2'
-   id: false_alarm_rate
    label: False Alarms/Sample
    dtype: real
    default: '1e-7'
    hide: part
-   id: max_offset
    label: Max. Offset (cycles/symbol)
    dtype: real
    default: '0.02'

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex

asserts:
- ${ 48 <= len(preamble) <= 512 }
- ${ 1 <= sps <= 8 }
- ${ 1e-15 <= false_alarm_rate <= 1e-2 }
- ${ 0 <= max_offset <= 0.5 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.preamble_detector(
            preamble=${preamble},
            sps=${sps},
            false_alarm_rate=${false_alarm_rate},
            max_offset=${max_offset},
        )
    callbacks:
    - set_false_alarm_rate(${false_alarm_rate})

cpp_templates:
    includes: ['#include <gnuradio/robust/preamble_detector.h>']
    declarations: 'robust::preamble_detector::sptr ${id};'
    make: |-
        this->${id} = robust::preamble_detector::make(
            {${", ".join("{%r, %r}" % (complex(x).real, complex(x).imag) for x in preamble())}},
            ${sps},
            ${false_alarm_rate},
            ${max_offset});
    callbacks:
    - set_false_alarm_rate(${false_alarm_rate})
    link: ['gnuradio-robust']

documentation: |-
    Tags each burst once, at any gain and through impulses, multipath and a carrier offset. Put it after the matched filter.

    The sample at which the first preamble symbol arrives on its strongest path gets the Correlation Estimator's tags (corr_est, corr_start, phase_est, time_est, amp_est), and freq_est and snr_est.

    Preamble: 48 to 512 random-looking symbols, not samples.
    False Alarms/Sample: the threshold, as the most tags for each sample of white noise.
    Max. Offset: the carrier offset to search, up to 0.5 of the symbol rate. A wide search is slower.

file_format: 1
