// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/carrier_recovery.h"

#include "dsp/receiver/condition.h"

namespace gr::robust::dsp {
namespace {

/// The window reaches so far that the line has this SNR in either half.
constexpr float wanted_snr = 36;
/// In groups. A window that is any shorter adds noise of its own.
constexpr index shortest_reach = 3;
/// The square of BPSK is strong enough in this reach at any useful SNR. If its line looks
/// weaker, the carrier is moving.
constexpr index widest_bpsk_reach = 6;
/// A receiver's PLL follows a smaller change of frequency, in cycles a symbol.
constexpr float retuning = 0.004f;
/// The band's centre wanders by less, in cycles a symbol.
constexpr float centre_tolerance = 0.06f;

} // namespace

carrier_recovery::carrier_recovery(stage& input,
                                   const clock_recovery& clock,
                                   const waveform& signal,
                                   const slicer& points,
                                   bool coherent)
    : stage(2048),
      d_input(input),
      d_clock(clock),
      d_line(input, clock, signal, points),
      d_coherent(coherent),
      d_twist(signal.twist),
      d_widest_reach(d_line.order() > 2 || signal.is_staggered() ? widest_reach
                                                                 : widest_bpsk_reach),
      d_frequency(signal.twist)
{
}

bool carrier_recovery::step()
{
    const position number = end() / (2 * hop);
    if (!d_line.track_to(number + 2)) {
        return false;
    }
    const const_planar in = d_input.at(end());
    const planar out = append(2 * hop);
    copy(in, 2 * hop, out);
    if (d_coherent) {
        follow_phase(number, out);
    } else {
        follow_frequency(number, out);
    }
    d_removed[number] = d_frequency;
    return true;
}

/// Every change disturbs the receiver. So it keeps the offset that it has begun with, if
/// it can take that, and only the line's moves are followed.
void carrier_recovery::follow_frequency(position number, planar out)
{
    const carrier_line::estimate& found = d_line[number + 1];
    const float level = d_clock.around((number + 2) * hop - 1).level;
    const bool is_new_burst = level > d_level && similarity(level, d_level) < 0.3f;
    d_level = level;
    if (d_hops_without_line >= longest_fade) {
        d_followed =
            found.is_significant ? found.frequency : d_line.centre_of(number + 1);
        const float off_centre = is_new_burst ? 0 : centre_tolerance;
        const float tolerance = found.is_significant ? receiver_offset : off_centre;
        d_frequency =
            std::abs(d_followed - d_frequency) > tolerance ? d_followed : d_frequency;
    } else if (found.is_significant) {
        const float error = found.frequency - d_followed;
        const float move = std::abs(error) > retuning ? error : error / 32;
        d_followed += move;
        d_frequency += move;
    }
    d_hops_without_line =
        found.is_significant ? 0 : std::min(d_hops_without_line + 1, longest_fade);
    condition(
        out, 2 * hop, { no_limit, 1, static_cast<float>(d_phase), d_frequency / 2 }, out);
    d_phase = wrapped(d_phase + static_cast<double>(d_frequency) * hop);
}

/// Viterbi and Viterbi, in a triangular window around each knot. A knot takes this
/// frequency if that makes its line stronger.
void carrier_recovery::improve(knots& best, position number, float frequency, index reach)
{
    const position first = number * hop - (reach - 1) * group;
    const index count = groups + 2 * reach - 1;
    const auto step =
        static_cast<float>(wrapped(static_cast<double>(frequency) * d_line.order()));
    condition(d_line.at(first), count * group, { no_limit, 1, 0, step }, d_turned);
    std::array<complex, most_groups> sums{};
    std::array<float, most_groups> levels{};
    for (index g = 0; g < count; ++g) {
        for (index t = 0; t < group; ++t) {
            sums[g] += d_turned[g * group + t];
        }
        levels[g] = d_clock.around(first + g * group).level;
    }
    for (index k = 0; k < groups; ++k) {
        const index after = k + reach;
        const float level = std::max(levels[after - 1], levels[after]);
        complex line;
        for (index away = 0; away < reach; ++away) {
            const auto weighted = [&](index g) {
                return similarity(levels[g], level) * sums[g];
            };
            line += static_cast<float>(reach - away) *
                    (weighted(after - 1 - away) + weighted(after + away));
        }
        if (power_of(line) > power_of(best[k].line)) {
            best[k] = { line * phasor_of(step * static_cast<double>(after * group)),
                        frequency };
        }
    }
}

void carrier_recovery::follow_phase(position number, planar out)
{
    const carrier_line::estimate& own = d_line[number];
    const index reach =
        std::clamp<index>(std::lround(wanted_snr / group / std::max(own.snr, 0.01f)),
                          shortest_reach,
                          d_widest_reach);
    // A step of the carrier, or a burst's edge, lies somewhere within a hop.
    knots best;
    best.fill({ 0, own.frequency });
    improve(best, number, own.frequency, reach);
    const double order = d_line.order();
    for (const position other : { number - 1, number + 1 }) {
        const float frequency = d_line[other].frequency;
        const double difference = wrapped(order * (frequency - own.frequency));
        if (other >= 0 &&
            std::abs(difference) * static_cast<double>(reach * group) > 0.1) {
            improve(best, number, frequency, reach);
        }
    }
    if (number == 0) {
        d_frequency = best[0].frequency;
        d_phase = (std::arg(best[0].line) / two_pi - d_line.phase()) / order -
                  static_cast<double>(best[0].frequency) * group;
    }
    for (index k = 0; k < groups; ++k) {
        // If the carrier has stepped, that was somewhere between the knots.
        const double expected = d_phase + (d_frequency + best[k].frequency) / 2.0 * group;
        d_frequency = best[k].frequency;
        const double measured = std::arg(best[k].line) / two_pi - d_line.phase();
        const double next = expected + wrapped(measured - order * expected) / order;
        const auto slope = static_cast<float>(next - d_phase) / (2 * group);
        for (index n = 0; n < 2 * group; ++n) {
            d_phases[2 * group * k + n] =
                static_cast<float>(d_phase) + slope * static_cast<float>(n);
        }
        d_phase = wrapped(next);
    }
    derotate(out, 2 * hop, d_phases.data());
}

} // namespace gr::robust::dsp
