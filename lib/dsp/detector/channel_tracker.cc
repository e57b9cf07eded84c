// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/channel_tracker.h"

namespace gr::robust::dsp {
namespace {

constexpr filter_shape longest{ channel::max_span, 0, 1 };

/// After this many blocks, what has come to stay is taken to be the signal.
constexpr std::uint64_t longest_hold = 256;

} // namespace

channel_tracker::channel_tracker(index sps, float min_distance_squared, index capacity)
    : d_channel(sps),
      d_monitor(min_distance_squared),
      d_samples{ planar_buffer(capacity), planar_buffer(capacity) },
      d_blocks{ segment(longest, capacity), segment(longest, capacity) },
      d_updates{ block_update(channel::max_span, false),
                 block_update(channel::max_span, false) }
{
}

void channel_tracker::reset()
{
    d_noise.reset();
    d_monitor.restart(1);
    d_channel.carrier = {};
}

void channel_tracker::restart(const channel& fitted, float error, search_model& model)
{
    d_channel = fitted;
    d_noise.restart(error);
    model.build(d_channel, noise());
    d_monitor.restart(error / model.resolution);
    for (block_update& update : d_updates) {
        update.restart_with_size(fitted.span());
    }
    d_usual_power = 1;
    d_blocks_held = 0;
}

/// Returns the median error, on the scale of a symbol's.
float channel_tracker::evaluate(const block& given, const slicer& points)
{
    float error = 0;
    for (index p = 0; p < d_channel.sps; ++p) {
        for (index t = 0; t < given.count; ++t) {
            d_samples[p].set(t, given.samples[t * d_channel.sps + p]);
        }
        d_blocks[p].evaluate({ given.symbols + -d_channel.precursors(),
                               given.count,
                               1,
                               1e15f,
                               {},
                               d_samples[p] },
                             d_channel.phases[p],
                             points);
        error += d_blocks[p].median_error();
    }
    return error / static_cast<float>(d_channel.sps) / given.resolution;
}

bool channel_tracker::is_lost(const block& given, float error) const
{
    const bool stepped =
        given.power > 2.5f * d_usual_power || given.power < d_usual_power / 2.5f;
    // On a fading channel, a large error is a reason to adapt, not to wait.
    const bool fading = given.adapt && memory() < 100;
    return stepped || (d_monitor.jumped(error) &&
                       (holding() || (!fading && d_monitor.beyond_lock(error))));
}

void channel_tracker::update(const block& given, const slicer& points)
{
    const float error = evaluate(given, points);
    const auto count = static_cast<float>(given.count);
    const float energy = d_blocks[0].error_energy() / given.resolution;
    if (is_lost(given, error)) {
        d_dropouts += d_blocks_held == 1 && d_monitor.locked() ? 1 : 0;
        d_monitor.miss(energy, count);
        hold(given.power);
        return;
    }
    d_blocks_held = 0;
    d_usual_power += (given.power - d_usual_power) / 8;
    learn(given);
    d_monitor.observe(error, energy, count, given.training);
}

/// Every fourth block, the gain goes to what the input's power calls for. The search then
/// shows whether that was a gain step.
void channel_tracker::hold(float power)
{
    d_noise.skip();
    if (d_blocks_held == 0) {
        d_good_gain = d_channel.gain;
    }
    d_held_power = ++d_blocks_held % 4 == 2 ? 0 : d_held_power;
    d_held_power += power / 3;
    if (d_blocks_held % 4 != 0 || d_held_power < 1e-30f) {
        return;
    }
    const float gain =
        d_channel.gain * std::sqrt(d_usual_power) / std::sqrt(d_held_power);
    d_channel.gain = std::abs(gain / d_good_gain - 1) < 0.15f ? d_good_gain : gain;
    if (d_blocks_held % longest_hold == 0) {
        d_monitor.restart(1);
    }
}

void channel_tracker::learn(const block& given)
{
    const auto count = static_cast<float>(given.count);
    // Wrong decisions explain part of the noise away, and drag the taps with them.
    const bool trusted = given.training || d_monitor.trusts_decisions();
    weighted_sums all;
    for (index p = 0; p < d_channel.sps; ++p) {
        segment& rows = d_blocks[p];
        const float typical = d_monitor.typical_error() * given.resolution;
        const weighted_sums& sums = rows.weigh(
            { criterion::correntropy, given.count < 8 ? typical : rows.median_error() });
        all.projection += sums.projection;
        all.output_energy += sums.output_energy;
        if (given.training || (given.adapt && trusted)) {
            d_updates[p].step(rows, sums, typical, d_channel.phases[p].taps);
        }
    }
    if (given.track_carrier) {
        d_channel.carrier.track(all.gain_error().imag(), count);
    }
    if (!given.adapt && !given.training) {
        d_channel.gain *=
            1 - std::clamp(all.gain_error().real(), -0.5f, 0.5f) * count / 512;
    }
    if (!given.training && !(given.adapt && trusted)) {
        d_noise.skip();
        return;
    }
    for (index t = 0; t < given.count; ++t) {
        for (index p = 0; p < d_channel.sps; ++p) {
            d_noise.observe(d_blocks[p].errors()[t]);
        }
    }
}

} // namespace gr::robust::dsp
