// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/pll.h"

#include "dsp/receiver/condition.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/sync/pll.cc"
#include <hwy/foreach_target.h>

#include "dsp/receiver/slicer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void track_decisions(pll& loop,
                     const symbol_alphabet& alphabet,
                     const_planar forward,
                     index count,
                     const feedback_filter& feedback,
                     bool known,
                     planar decisions)
{
    const vec outlier = splat(loop.tuned().outlier);
    const vec unit = outlier / splat(loop.tuned().symbol_power);
    for (index start = 0; start < count; start += loop.tuned().interval) {
        const index symbols = std::min(loop.tuned().interval, count - start);
        vec lead = zero();
        for (index i = 0; i < symbols; i += lanes) {
            const planar at = decisions + (start + i);
            const vec phase = hn::MulAdd(iota() + splat(static_cast<float>(i)),
                                         splat(loop.frequency()),
                                         splat(loop.phase()));
            cvec output = mul(load(forward + (start + i)), conj(phasor(phase)));
            cvec decided = complex_zero();
            if (known) {
                output = add_feedback(feedback, at, output);
                decided = load(at);
            } else if (feedback.size > 0) {
                decided = decide_in_turn(alphabet, feedback, symbols - i, output, at);
            } else {
                decided = nearest_point(alphabet, output);
            }
            const vec weight = unit / (outlier + power(sub(output, decided)));
            lead = lead + hn::IfThenElseZero(first(symbols - i),
                                             weight * mul(output, conj(decided)).im);
        }
        loop.update(symbols == 1 ? hn::GetLane(lead)
                                 : sum(lead) / static_cast<float>(symbols),
                    symbols);
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(track_decisions);

pll::pll(index symbols, index samples)
    : d_groups(symbols),
      d_smoothed(symbols),
      d_sample_phases(samples)
{
}

/// With b the bandwidth times the interval, a critically damped loop has the gains
/// 4 b / (1 + b)^2 and 4 b^2 / (1 + b)^2. The rate's is small enough to keep the loop
/// stable when wrong decisions leave it a twentieth of its gain.
void pll::start(const tuning& chosen)
{
    d_tuning = chosen;
    const float b = chosen.bandwidth * static_cast<float>(chosen.interval);
    const float phase = 4 * chosen.bandwidth / ((1 + b) * (1 + b));
    const float frequency = phase * chosen.bandwidth;
    d_gains = { phase, frequency, 0.03f * phase * frequency };
    d_phase = d_frequency = 0;
    d_rate = chosen.rate;
    d_num_groups = 0;
}

void pll::track(const symbol_alphabet& alphabet,
                const_planar forward,
                index count,
                const feedback_filter& feedback,
                bool known,
                planar decisions)
{
    const auto kernel = HWY_DYNAMIC_DISPATCH(track_decisions);
    kernel(*this, alphabet, forward, count, feedback, known, decisions);
}

void pll::derotate(planar samples, index count, index own, index sps)
{
    // The backward pass of a Rauch-Tung-Striebel smoother, for the phase alone.
    float ahead = 0;
    for (index g = d_num_groups - 1; g >= 0; --g) {
        const float gain = d_gains.phase * static_cast<float>(d_groups[g].symbols);
        ahead += gain * (d_groups[g].error - ahead);
        d_smoothed[g] = d_groups[g].phase + ahead;
    }
    // Straight lines from the middle of each group to that of the next.
    const auto period = static_cast<float>(sps);
    auto middle = static_cast<float>(own) +
                  period * static_cast<float>(d_groups[0].symbols - 1) / 2;
    index n = 0;
    for (; n < count && static_cast<float>(n) < middle; ++n) {
        d_sample_phases[n] = d_smoothed[0];
    }
    for (index g = 0; g < d_num_groups; ++g) {
        const bool is_last = g + 1 == d_num_groups;
        const float length =
            is_last
                ? static_cast<float>(count)
                : period *
                      static_cast<float>(d_groups[g].symbols + d_groups[g + 1].symbols) /
                      2;
        const float slope =
            is_last ? d_frequency / period : (d_smoothed[g + 1] - d_smoothed[g]) / length;
        for (; n < count && static_cast<float>(n) < middle + length; ++n) {
            d_sample_phases[n] = d_smoothed[g] + slope * (static_cast<float>(n) - middle);
        }
        middle += length;
    }
    dsp::derotate(samples, count, d_sample_phases.data());
}

} // namespace gr::robust::dsp
#endif
