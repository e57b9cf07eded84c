// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/conditioner.h"

namespace gr::robust::dsp {

conditioner::conditioner(index capacity)
    : d_turned(capacity + capacity / 128 + 2 * resampler::reach + max_lanes)
{
    static_assert(timing::max_rate < 1.0f / 128);
}

conditioned_input conditioner::load(
    const symbol_run& run, const correction& with, index first, index count, planar out)
{
    const float amplitude = std::sqrt(run.level) + 1e-20f;
    const float gain = std::clamp(
        with.gain, lowest_amplitude / amplitude, highest_amplitude / amplitude);
    const timing& clock = run.timing;
    const float step =
        with.carrier.frequency / static_cast<float>(run.sps) / (1 + clock.rate);
    const auto turn = [&](index from, index samples, planar to) {
        const float phase =
            with.carrier.phase + step * (static_cast<float>(from) - clock.offset);
        conditioned_input input =
            condition(run.samples + from, samples, { run.limit, gain, phase, step }, to);
        input.power = input.power / gain / gain;
        return input;
    };
    if (clock.is_nominal()) {
        return turn(first, count, out);
    }
    const float shift = clock.offset + clock.rate * static_cast<float>(first);
    const auto whole = static_cast<index>(std::floor(shift)) - resampler::reach;
    const auto stretch = static_cast<index>(clock.rate * static_cast<float>(count));
    const conditioned_input input =
        turn(first + whole, count + stretch + 2 * resampler::reach, d_turned);
    d_resampler.run(
        d_turned, { shift - static_cast<float>(whole), clock.rate }, count, out);
    return input;
}

float conditioner::power_of(const symbol_run& run)
{
    symbol_run plain = run;
    plain.timing = {};
    return load(plain,
                { 1 / std::sqrt(run.level + 1e-30f), {} },
                0,
                run.count * run.sps,
                d_turned)
        .power;
}

} // namespace gr::robust::dsp
