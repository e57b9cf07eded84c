# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_alpha_stable_noise_source_c
label: Alpha-Stable Noise Source (Complex)
category: '[Robust]/Noise and Channels'
flags: [python, cpp]

parameters:
-   id: alpha
    label: Alpha
    dtype: real
    default: '1.5'
-   id: scale
    label: Scale (amplitude)
    dtype: real
    default: '1.0'
-   id: burst_length
    label: Burst Length (samples)
    dtype: int
    default: '1'
    hide: ${ 'none' if burst_length > 1 else 'part' }
-   id: seed
    label: Seed (-1 = Random)
    dtype: int
    default: '-1'
    hide: part

outputs:
-   domain: stream
    dtype: complex

asserts:
- ${ 0 < alpha <= 2 }
- ${ 0 <= scale <= 1e30 }
- ${ 1 <= burst_length <= 1000000 }
- ${ seed >= -1 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.alpha_stable_noise_source_c(
            alpha=${alpha},
            scale=${scale},
            burst_length=${burst_length},
            seed=${'None' if seed() < 0 else seed},
        )
    callbacks:
    - set_alpha(${alpha})
    - set_scale(${scale})
    - set_burst_length(${burst_length})

cpp_templates:
    includes: ['#include <gnuradio/robust/alpha_stable_noise_source.h>']
    declarations: 'robust::alpha_stable_noise_source_c::sptr ${id};'
    make: |-
        this->${id} = robust::alpha_stable_noise_source_c::make(
            ${alpha}, ${scale}, ${'std::nullopt' if seed() < 0 else seed}, ${burst_length});
    callbacks:
    - set_alpha(${alpha})
    - set_scale(${scale})
    - set_burst_length(${burst_length})
    link: ['gnuradio-robust']

documentation: |-
    Isotropic complex noise with heavy tails: E exp(j Re(w* n)) = exp(-(scale |w|)^alpha).

    Alpha: above 0 and at most 2. Lower is more impulsive. At 2 the noise is Gaussian, with power 4 scale^2.
    Scale: an amplitude. The dispersion is scale^alpha.
    Burst Length: this many samples in a row share one random amplitude; 1 is white noise.
    Seed: 0 or more repeats the same noise in every run.

file_format: 1
