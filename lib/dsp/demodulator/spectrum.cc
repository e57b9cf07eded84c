// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/spectrum.h"

#include <gnuradio/fft/window.h>

namespace gr::robust::dsp {

spectrum::spectrum(index frame_size)
    : d_window(fft::window::hann(static_cast<int>(frame_size)))
{
}

void spectrum::transform(const_planar frame)
{
    const auto count = static_cast<index>(d_window.size());
    for (index n = 0; n < count; ++n) {
        d_bins[n] = frame[n] * d_window[n];
    }
    std::fill(d_bins.begin() + count, d_bins.end(), 0);
    d_fourier.transform(d_bins.data(), size);
}

} // namespace gr::robust::dsp
