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
    float recent_error() const { return d_recent; }
    float typical_error() const { return d_typical; }
    float training_error() const { return d_training_error; }
    float mean_square_error() const { return d_mean_square; }

    /// No worse than the link has been, or too small to matter.
    bool acceptable(float error) const
    {
        return error <= std::max(1.5f * d_typical, d_threshold / 2);
    }
    bool jumped(float error) const { return error > 4 * d_typical && !acceptable(error); }

    bool beyond_lock(float error) const { return error > d_threshold; }

    /// False for a while after a training sequence has shown that many decisions are
    /// wrong.
    bool trusts_decisions() const
    {
        return locked() || d_training_error < 2 * d_threshold ||
               d_blocks_since_training > 512;
    }

    /// Call once for each training sequence. True if this error calls for a new fit.
    bool doubts(float error)
    {
        if (d_credit > 0 && error < 1.6f * d_confirmed_error) {
            --d_credit;
            return false;
        }
        return !locked() || error > std::min(d_threshold, 4 * d_typical);
    }

    /// A new fit did no better than this error, so it is noise: spare the next few fits.
    void confirm(float error)
    {
        d_confirmed_error = std::min(error, 0.3f);
        d_credit = 8;
    }

    void restart(float error)
    {
        d_typical = d_training_error = d_mean_square = std::min(error, 1.0f);
        d_credit = 0;
        d_recent = std::min(error, 2 * d_threshold);
    }

    void observe(float error, float energy, float symbols, bool training)
    {
        if (training) {
            d_training_error += (std::clamp(error, 1e-12f, 1.0f) - d_training_error) / 2;
        }
        d_blocks_since_training =
            training ? 0 : std::min(d_blocks_since_training + 1, 1000);
        d_typical += (std::clamp(error, 1e-12f, 1.0f) - d_typical) / 8;
        smooth(error, energy, symbols);
    }

    /// A block that held no usable signal.
    void miss(float energy, float symbols) { smooth(1, energy, symbols); }

private:
    void smooth(float error, float energy, float symbols)
    {
        d_recent += (std::clamp(error, 1e-12f, 3 * d_threshold) - d_recent) / 8;
        d_mean_square +=
            (std::clamp(energy / symbols, 1e-12f, 4.0f) - d_mean_square) * symbols / 1024;
    }

    float d_threshold;
    float d_typical = 1;
    float d_training_error = 1;
    int d_blocks_since_training = 1000;
    float d_confirmed_error = 0;
    int d_credit = 0;
    float d_recent = 1;
    float d_mean_square = 1;
};

} // namespace gr::robust::dsp
