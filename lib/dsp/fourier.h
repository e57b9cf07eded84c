// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

namespace gr::robust::dsp {

/// The forward FFT, at the two sizes that the separator and the demodulator use.
///
/// GNU Radio's plan reads and writes FFTW's wisdom file, which takes longer than a whole
/// separation. So the plans are made once, by the first of these objects, and shared.
class fourier
{
public:
    static constexpr index short_size = 1024;
    static constexpr index long_size = 4096;

    static constexpr index size_for(index samples)
    {
        return samples < long_size ? short_size : long_size;
    }

    fourier();

    /// In place. `size` is one of the two above.
    void transform(complex* values, index size) const;

private:
    struct plans;
    plans* d_plans;
};

} // namespace gr::robust::dsp
