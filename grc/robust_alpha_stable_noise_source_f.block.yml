# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_alpha_stable_noise_source_f
label: Alpha-Stable Noise Source (Float)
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
-   id: beta
    label: Beta (skew)
    dtype: real
    default: '0.0'
-   id: seed
    label: Seed (-1 = Random)
    dtype: int
    default: '-1'
    hide: part

outputs:
-   domain: stream
    dtype: float

asserts:
- ${ 0 < alpha <= 2 }
- ${ 0 <= scale <= 1e30 }
- ${ -1 <= beta <= 1 }
- ${ seed >= -1 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.alpha_stable_noise_source_f(
            alpha=${alpha},
            scale=${scale},
            beta=${beta},
            seed=${'None' if seed() < 0 else seed},
        )
    callbacks:
    - set_alpha(${alpha})
    - set_scale(${scale})
    - set_beta(${beta})

cpp_templates:
    includes: ['#include <gnuradio/robust/alpha_stable_noise_source.h>']
    declarations: 'robust::alpha_stable_noise_source_f::sptr ${id};'
    make: |-
        this->${id} = robust::alpha_stable_noise_source_f::make(
            ${alpha}, ${scale}, ${beta}, ${'std::nullopt' if seed() < 0 else seed});
    callbacks:
    - set_alpha(${alpha})
    - set_scale(${scale})
    - set_beta(${beta})
    link: ['gnuradio-robust']

documentation: |-
    Real noise with heavy tails, distributed as SciPy's levy_stable in the S1 parameterization.

    Alpha: above 0 and at most 2. Lower is more impulsive. At 2 the noise is Gaussian, with power 2 scale^2.
    Scale: an amplitude. The dispersion is scale^alpha.
    Beta: the skew, from -1 to 1.
    Seed: 0 or more repeats the same noise in every run.

file_format: 1
