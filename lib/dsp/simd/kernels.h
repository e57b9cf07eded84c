// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

// Linear algebra on short planar vectors. Outputs are written in whole vectors.

namespace gr::robust::dsp {

/// Items or rows that lie `step` apart.
struct strided {
    const_planar first;
    index step = 1;
};

/// A weighted sum of rows. Filters, correlations and matrix products are all of this
/// form.
struct row_sum {
    strided weights;
    strided rows;
    index count; ///< of rows
    index width; ///< of each row
};

/// out = keep out + sum over i of weights[i] rows[i]
void combine(const row_sum& terms, planar out, float keep = 0);

/// out = keep out + sum over i of weights[i] conj(rows[i])
void combine_conjugates(const row_sum& terms, planar out, float keep = 0);

/// The sum of conj(a) b. Returning it from the kernel would stall: GCC stores the two
/// parts, and loads them as one.
void inner(const_planar a, const_planar b, index count, complex& out);
inline complex inner(const_planar a, const_planar b, index count)
{
    complex total;
    inner(a, b, count, total);
    return total;
}
/// Its real part.
float real_inner(const_planar a, const_planar b, index count);

/// y = a x + b y, then zeros to the end of the vector.
void blend(float a, const_planar x, float b, planar y, index count);

/// out = a x, then zeros to the end of the vector.
void scale(float a, const_planar x, planar out, index count);

/// out = a x
void interleave(float a, const_planar x, complex* out, index count);

/// Frequencies in cycles an item.
struct frequency_grid {
    float lowest;
    float spacing;
    index count;

    float operator[](index bin) const
    {
        return lowest + spacing * static_cast<float>(bin);
    }
};

/// powers[k] += weight |the sum of x[t] exp(-j 2 pi t frequencies[k])|^2. The searches
/// that use it want a narrow band finely, and no FFT plan to make.
void add_periodogram(const_planar x,
                     index count,
                     const frequency_grid& frequencies,
                     float weight,
                     float* powers);

/// A sample with a part above this, or a NaN, is bad.
constexpr float max_amplitude = 1e15f;
/// A sample with both parts below this counts as zero, so that no power is denormal.
constexpr float min_amplitude = 1e-15f;

inline bool is_bad(complex sample)
{
    return !(std::abs(sample.real()) <= max_amplitude &&
             std::abs(sample.imag()) <= max_amplitude);
}

/// Copies samples, with zeros for the bad and the tiny. Returns the number of bad ones.
index split_clean(const complex* samples, index count, planar out);

/// The value that would stand at `rank`, from 0, after sorting. Time grows as count^2,
/// but with no branch it is the quickest way for up to a few hundred values.
float order_statistic(const float* values, index count, index rank);

/// Of up to 128 of the values, evenly spread.
float median_of(const float* values, index count);

/// The mean of some powers, each limited to 6 times their median, so that impulses count
/// for little.
float robust_mean(const float* powers, index count);

} // namespace gr::robust::dsp
