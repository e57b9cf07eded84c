// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/search_model.h"
#include "dsp/estimation/block_update.h"
#include "dsp/receiver/lock_monitor.h"

#include <cstdint>

namespace gr::robust::dsp {

/// Follows the channel, the carrier, the gain and the noise from the best path's symbols,
/// with the equalizer's own update rule.
class channel_tracker
{
public:
    struct block {
        /// From the first sample of the first step, after gain and carrier, unclipped.
        const_planar samples;
        /// The step's own symbols, with the earlier ones before them.
        const_planar symbols;
        index count;
        float power; ///< of the samples, clipped
        bool training;
        bool adapt;
        bool track_carrier;
        float resolution; ///< of search_model
    };

    channel_tracker(index sps, float min_distance_squared, index capacity);

    void reset();

    /// Takes a fitted channel, whose residuals had this median power.
    /// Builds the search model for it.
    void restart(const channel& fitted, float error, search_model& model);

    void update(const block& given, const slicer& points);

    channel& estimate() { return d_channel; }
    const channel& estimate() const { return d_channel; }
    const noise_model& noise() const { return d_noise.model(); }
    lock_monitor& monitor() { return d_monitor; }
    const lock_monitor& monitor() const { return d_monitor; }
    float memory() const { return d_updates[0].memory(); }
    /// True while the input is not the signal, and nothing is learnt from it.
    bool holding() const { return d_blocks_held > 0; }
    std::uint64_t dropouts() const { return d_dropouts; }

private:
    float evaluate(const block& given, const slicer& points);
    bool is_lost(const block& given, float error) const;
    void hold(float power);
    void learn(const block& given);

    channel d_channel;
    noise_tracker d_noise;
    lock_monitor d_monitor;
    std::array<planar_buffer, channel::max_sps> d_samples;
    std::array<segment, channel::max_sps> d_blocks;
    std::array<block_update, channel::max_sps> d_updates;
    float d_usual_power = 1;
    float d_good_gain = 1;
    float d_held_power = 0;
    std::uint64_t d_blocks_held = 0;
    std::uint64_t d_dropouts = 0;
};

} // namespace gr::robust::dsp
