# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_impulsive_channel
label: Impulsive Channel
category: '[Robust]/Noise and Channels'
flags: [python]

parameters:
-   id: alpha
    label: Alpha
    dtype: real
    default: '1.5'
-   id: gsnr_db
    label: GSNR (dB)
    dtype: real
    default: '25'
-   id: taps
    label: Taps
    dtype: complex_vector
    default: '[1.0]'
-   id: frequency_offset
    label: Frequency Offset (cycles/sample)
    dtype: real
    default: '0'
    hide: ${ 'none' if frequency_offset else 'part' }
-   id: burst_length
    label: Burst Length (samples)
    dtype: int
    default: '1'
    hide: ${ 'none' if burst_length > 1 else 'part' }
-   id: signal_power
    label: Input Signal Power
    dtype: real
    default: '1.0'
    hide: part
-   id: seed
    label: Seed (-1 = Random)
    dtype: int
    default: '-1'
    hide: part

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex

asserts:
- ${ 0 < alpha <= 2 }
- ${ 1 <= len(taps) <= 65536 }
- ${ any(taps) }
- ${ -0.5 <= frequency_offset <= 0.5 }
- ${ 1 <= burst_length <= 1000000 }
- ${ signal_power > 0 }
- ${ seed >= -1 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.impulsive_channel(
            alpha=${alpha},
            gsnr_db=${gsnr_db},
            taps=${taps},
            frequency_offset=${frequency_offset},
            burst_length=${burst_length},
            signal_power=${signal_power},
            seed=${'None' if seed() < 0 else seed},
        )
    callbacks:
    - set_alpha(${alpha})
    - set_gsnr_db(${gsnr_db})
    - set_taps(${taps})
    - set_frequency_offset(${frequency_offset})
    - set_burst_length(${burst_length})
    - set_signal_power(${signal_power})

documentation: |-
    Multipath, then a carrier offset, then isotropic alpha-stable noise. Tags come out on the strongest path, where the equalizers expect them.

    Alpha: above 0 and at most 2. Lower is more impulsive; 2 is Gaussian.
    GSNR: 10 log10(received power / scale^alpha). At alpha 2, the SNR is 6 dB less.
    Taps: the impulse response, one sample apart.
    Burst Length: this many noise samples in a row share one random amplitude; 1 is white noise.
    Input Signal Power: the mean power of the input. The received power is this times the energy of the taps.
    Seed: 0 or more repeats the same noise in every run.

file_format: 1
