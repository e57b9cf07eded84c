// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>

namespace gr::robust::dsp {

/// Judges each block of symbols against the constellation and against the recent past.
/// An "error" is a block's median |e|^2, on a constellation of unit power.
class lock_monitor
{
public:
    /// Pure noise gives an error of 0.16 d^2 between QAM points. Half of that is lock.
    explicit lock_monitor(float min_distance_squared)
        : d_threshold(std::min(0.08f * min_distance_squared, 0.25f))
    {
    }

    bool locked() const { return d_recent < d_threshold; }
    float typical_error() const { return d_typical; }
    float mean_square_error() const { return d_mean_square; }

    /// No worse than the link has been, or too small to matter.
    bool acceptable(float error) const
    {
        return error <= std::max(1.5f * d_typical, d_threshold / 2);
    }
    bool jumped(float error) const { return error > 4 * d_typical && !acceptable(error); }

    /// A training sequence with this error calls for a new fit.
    bool doubts(float error) const
    {
        return !locked() || error > std::min(d_threshold, 4 * d_typical);
    }

    void restart(float error)
    {
        d_typical = d_mean_square = std::min(error, 1.0f);
        d_recent = std::min(error, 2 * d_threshold);
    }

    void observe(float error, float mean_square)
    {
        d_typical += (std::clamp(error, 1e-12f, 1.0f) - d_typical) / 8;
        smooth(error, mean_square);
    }

    /// A block that held no usable signal.
    void miss(float mean_square) { smooth(1, mean_square); }

private:
    void smooth(float error, float mean_square)
    {
        d_recent += (std::clamp(error, 1e-12f, 3 * d_threshold) - d_recent) / 8;
        d_mean_square += (std::clamp(mean_square, 1e-12f, 4.0f) - d_mean_square) / 32;
    }

    float d_threshold;
    float d_typical = 1;
    float d_recent = 1;
    float d_mean_square = 1;
};

} // namespace gr::robust::dsp
