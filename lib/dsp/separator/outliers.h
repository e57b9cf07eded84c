// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_set.h"

// One impulse ruins a convex hull, so impulses are found and left out of the fit.

namespace gr::robust::dsp {

/// True if so many samples are large impulses that there will be small ones too.
constexpr bool is_impulsive(float impulse_share) { return impulse_share > 0.0015f; }

/// Finds the samples that lie far outside their neighbours, in rows of similar power. A
/// level that lasts 64 samples is a signal.
class impulse_finder
{
public:
    explicit impulse_finder(index capacity);

    /// Sums the rows' powers, for the three functions below.
    void measure(const row_set& rows, row_mask ignored = {});
    float power(index t) const { return d_power[t]; }
    float lasting_level(index c) const;
    /// The power above which a sample in cell c is an impulse.
    float limit(index c) const;

    /// Measures, and returns the number of impulses.
    index mark(const row_set& rows, row_mask ignored = {});

    /// 0 for the impulses, else 1.
    const float* kept() const { return d_kept.data(); }

private:
    static constexpr index margin = 2; // cells

    float d_dimensions = 0;
    float_buffer d_power;
    float_buffer d_kept;
    float_buffer d_medians;
};

/// Catches the small impulses, once a row has a boundary for them to cross.
class fence
{
public:
    explicit fence(index capacity);

    /// Sets `weight` to 0 where a row lies beyond most of its own samples by more than
    /// its noise. Returns the blur of the boundary, as a share of the width.
    float apply(
        const_planar row, index count, int sharpness, float impulse_share, float* weight);

private:
    float_buffer d_excess;
    float_buffer d_inside;
    float_buffer d_peaks;
};

} // namespace gr::robust::dsp
