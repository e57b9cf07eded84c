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
    /// A level that lasts 64 samples is a signal. Returns the share that is marked.
    float find_impulses(const row_set& rows);

    /// 0 for the marked samples, else 1.
    const float* kept() const { return d_kept.data(); }

    /// Sets `weight` to 0 where a row lies beyond most of its own samples by more than
    /// its noise and a share `margin` of its width. This catches the small impulses.
    /// Returns the blur of the boundary, as a share of the width.
    float fence(const_planar row, index count, float margin, float* weight);

private:
    float_buffer d_distance;
    float_buffer d_kept;
    float_buffer d_medians;
    float_buffer d_peaks;
};

} // namespace gr::robust::dsp
