// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/link_thresholds.h"
#include "dsp/receiver/slicer.h"

namespace gr::robust::dsp {

/// Averages the blocks' errors, and compares an error with them and with the
/// constellation.
class lock_detector
{
public:
    explicit lock_detector(const slicer& points)
        : d_lock(std::min(thresholds::lock_share * points.min_distance_squared(),
                          thresholds::highest_lock_error)),
          d_doubt(d_lock + thresholds::doubtful *
                               std::max(points.noise_error() - d_lock, d_lock / 2))
    {
    }

    /// The highest error that counts as lock.
    float lock_error() const { return d_lock; }
    /// Of the last few blocks, with those that were lost.
    float recent_error() const { return d_recent; }
    /// Of the last few blocks that held the signal.
    float typical_error() const { return d_typical; }
    /// Over about 1,000 symbols.
    float mean_square_error() const { return d_mean_square; }

    bool is_close() const { return d_recent < d_lock; }
    bool is_noise_like() const { return d_typical > d_doubt; }

    bool is_clean(float error) const { return error <= thresholds::clean * d_lock; }
    /// No worse than the link has been, or too small to matter.
    bool is_usual(float error) const
    {
        return error <= thresholds::usual * d_typical || is_clean(error);
    }
    bool has_jumped(float error) const
    {
        return error > thresholds::jumped * d_typical && !is_clean(error);
    }
    bool exceeds(float error, float times_typical) const
    {
        return error >
               std::max(times_typical * d_typical, thresholds::negligible * d_lock);
    }

    void restart(float error)
    {
        d_typical = d_mean_square = std::clamp(error, least, 1.0f);
        d_recent = std::min(d_typical, 2 * d_lock);
    }

    void observe(float error, float energy, index symbols)
    {
        // A block in which a crash begins must not make the next one look usual.
        const float most =
            std::max(thresholds::jumped * d_typical, thresholds::clean * d_lock);
        d_typical += (std::clamp(error, least, std::min(most, 1.0f)) - d_typical) / 8;
        smooth(error, energy, symbols);
    }

    /// A block that held no signal. Three in a row end the lock.
    void miss(float energy, index symbols) { smooth(1, energy, symbols); }

private:
    static constexpr float least = 1e-12f;

    void smooth(float error, float energy, index symbols)
    {
        const auto count = static_cast<float>(symbols);
        d_recent += (std::clamp(error, least, 3.5f * d_lock) - d_recent) / 8;
        d_mean_square +=
            (std::clamp(energy / count, least, 4.0f) - d_mean_square) * count / 1024;
    }

    float d_lock;
    float d_doubt;
    float d_typical = 1;
    float d_recent = 1;
    float d_mean_square = 1;
};

} // namespace gr::robust::dsp
