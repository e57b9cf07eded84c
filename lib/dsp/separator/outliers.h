// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_set.h"

namespace gr::robust::dsp {

/// One impulse ruins a convex hull, so impulses are found and left out of the fit.
class outlier_filter
{
public:
    explicit outlier_filter(index capacity);

    /// Marks the samples that lie far outside their neighbours, in rows of similar power.
    /// A level that lasts 64 samples is a signal. True if any is marked.
    bool find_impulses(const row_set& rows);

    /// True if so many were marked that there will be small impulses too.
    bool impulsive() const { return d_share > 0.0015f; }

    /// 0 for the marked samples, else 1.
    const float* kept() const { return d_kept.data(); }

    /// Sets `weight` to 0 where a row lies beyond most of its own samples by more than
    /// its noise. This catches the small impulses.
    /// Returns the blur of the boundary, as a share of the width.
    float fence(const_planar row, index count, int sharpness, float* weight);

private:
    float d_share = 0;
    float_buffer d_distance;
    float_buffer d_kept;
    float_buffer d_inside;
    float_buffer d_medians;
    float_buffer d_peaks;
};

} // namespace gr::robust::dsp
