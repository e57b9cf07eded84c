// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/fourier.h"

#include <array>
#include <vector>

namespace gr::robust::dsp {

/// The FFT of a frame behind a Hann window, padded with zeros.
class spectrum
{
public:
    static constexpr index size = fourier::short_size;

    explicit spectrum(index frame_size);

    void transform(const_planar frame);

    /// Bin k is at k / size cycles an item. It may be negative.
    complex operator[](index bin) const { return d_bins[bin & (size - 1)]; }

private:
    fourier d_fourier;
    std::vector<float> d_window;
    std::array<complex, size> d_bins{};
};

} // namespace gr::robust::dsp
