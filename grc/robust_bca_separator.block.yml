# SPDX-License-Identifier: GPL-3.0-or-later
id: robust_bca_separator
label: BCA Separator
category: '[Robust]/Separation'
flags: [python, cpp]

parameters:
-   id: num_inputs
    label: Antennas
    dtype: int
    default: '2'
-   id: num_outputs
    label: Outputs
    dtype: int
    default: '2'
-   id: num_sources
    label: Sources (0 = Count)
    dtype: int
    default: '0'
    hide: ${ 'none' if num_sources else 'part' }
-   id: block_size
    label: Block Size (samples)
    dtype: int
    default: '1024'
-   id: sps
    label: Samples/Symbol (0 = Unknown)
    dtype: real
    default: '0'
    hide: ${ 'none' if sps else 'part' }
-   id: rolloff
    label: Roll-off
    dtype: real
    default: '0.35'
    hide: ${ 'none' if sps else 'all' }
-   id: constellations
    label: Constellations
    dtype: raw
    default: '[]'
    hide: part
-   id: wanted_band
    label: Wanted Band (cycles/sample)
    dtype: real_vector
    default: '[]'
    hide: ${ 'none' if len(wanted_band) else 'part' }
-   id: wanted_preamble
    label: Wanted Preamble (samples)
    dtype: complex_vector
    default: '[]'
    hide: part
-   id: adapt
    label: Adapt
    category: Options
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part
-   id: status_interval
    label: Status Interval (samples)
    category: Options
    dtype: int
    default: '100000'
    hide: part

inputs:
-   domain: stream
    dtype: complex
    multiplicity: ${ num_inputs }

outputs:
-   domain: stream
    dtype: complex
    multiplicity: ${ num_outputs }
-   id: status
    domain: message
    optional: true

asserts:
- ${ 2 <= num_inputs <= 16 }
- ${ 1 <= num_outputs <= num_inputs }
- ${ 0 <= num_sources <= num_inputs }
- ${ len(wanted_band) in (0, 2) }
- ${ len(wanted_preamble) == 0 or (32 <= len(wanted_preamble) <= 4096 and len(wanted_band) == 0) }
- ${ max(64, 8 * num_inputs) <= block_size <= 65536 }
- ${ sps in (0, 1) or 2 <= sps <= 32 }
- ${ 0.05 <= rolloff <= 1 }
- ${ len(constellations) <= 16 }
- ${ status_interval >= 0 }

templates:
    imports: from gnuradio import robust
    make: |-
        robust.bca_separator(
            num_inputs=${num_inputs},
            num_outputs=${num_outputs},
            block_size=${block_size},
            constellations=${constellations},
            sps=${sps},
            rolloff=${rolloff},
            num_sources=${num_sources},
            wanted_band=${wanted_band},
            wanted_preamble=${wanted_preamble},
            adapt=${adapt},
            status_interval=${status_interval},
        )
    callbacks:
    - set_adapt(${adapt})
    - set_status_interval(${status_interval})

cpp_templates:
    includes: ['#include <gnuradio/robust/bca_separator.h>']
    declarations: 'robust::bca_separator::sptr ${id};'
    make: |-
        this->${id} = robust::bca_separator::make(
            ${num_inputs},
            ${num_outputs},
            ${block_size},
            {${str(constellations).strip("[]() ")}},
            ${sps},
            ${rolloff},
            ${num_sources},
            {${", ".join(map(str, wanted_band()))}},
            {${", ".join("{%r, %r}" % (complex(x).real, complex(x).imag) for x in wanted_preamble())}});
        this->${id}->set_adapt(${adapt});
        this->${id}->set_status_interval(${status_interval});
    callbacks:
    - set_adapt(${adapt})
    - set_status_interval(${status_interval})
    link: ['gnuradio-robust']
    translations:
        'True': 'true'
        'False': 'false'

documentation: |-
    Separates co-channel signals blindly, by the minimum-perimeter criterion. Each source gets an output at unit power, and keeps it while the channel drifts and sources come and go.

    The antennas must share a clock, the channel must be flat, and there must be no more sources than antennas. One steady source may be Gaussian, as OFDM and a noise jammer are.

    Antennas: 2 to 16.
    Outputs: up to the number of antennas. A spare output carries what remains, at its true level.
    Sources: how many outputs carry a source, if that is known.
    Block Size: samples for each solution, and the latency. The channel must change little within one block.
    Samples/Symbol, Roll-off: for root-raised-cosine signals. They gain about 4 dB at a high SNR.
    Constellations: a list of Constellation Objects. A source that fits one is refined by its decisions, and aligned with it.
    Wanted Band, Wanted Preamble: give one of them, to put that source on output 0. The band is two edges, such as [0.1, 0.2]. The preamble is 32 to 4,096 samples at the input's rate.

    Adapt: No holds the matrix as it is.
    Status Interval: the status port sends the matrix, the source count, each output's SNR and any problem this often, and at each change; 0 sends nothing.

file_format: 1
