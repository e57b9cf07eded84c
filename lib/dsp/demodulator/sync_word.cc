// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/sync_word.h"

#include "dsp/checks.h"
#include "dsp/demodulator/settings.h"
#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {
namespace {

constexpr float false_alarm_rate = 1e-10f;

} // namespace

sync_word::sync_word(symbol_stage& input,
                     const std::vector<complex>& word,
                     const slicer& points)
    : d_input(input),
      d_length(std::min(static_cast<index>(word.size()), longest)),
      d_matched(d_length),
      d_symmetry(points.symmetry())
{
    for (index t = 0; t < d_length; ++t) {
        const complex symbol = word[t] / points.scale();
        require(power_of(symbol - points.nearest(symbol)) <
                    points.min_distance_squared() / 16,
                "a training_sequence that is used as a sync word",
                "made of the constellation's points",
                word[t]);
        d_matched.set(t, std::conj(symbol));
    }
    scale(1 / std::sqrt(real_inner(d_matched, d_matched, d_length) + 1e-9f),
          d_matched,
          d_matched,
          d_length);
    // Of noise, the word explains more than a share s with probability (1 - s)^freedom.
    const float freedom = static_cast<float>(d_length - 1) /
                          (is_real(points.alphabet().points) ? 2.0f : 1.0f);
    d_threshold = std::max(1 - std::pow(false_alarm_rate, 1 / freedom), 0.5f);
}

receiver_status sync_word::status() const
{
    receiver_status now = d_input.status();
    now.trainings = d_found;
    return now;
}

bool sync_word::step()
{
    const position first = end();
    if (!d_input.extend_to(first + block_symbols + d_length)) {
        return false;
    }
    const const_planar in = d_input.at(first);
    combine({ { d_matched }, { in }, d_length, block_symbols }, d_sums);
    const planar out = append(block_symbols);
    for (index t = 0; t < block_symbols; ++t) {
        symbol_notes& its = d_notes[first + t] = d_input.notes(first + t);
        const float share =
            power_of(d_sums[t]) / (real_inner(in + t, in + t, d_length) + 1e-30f);
        if (share > d_threshold && first + t >= d_quiet_until) {
            const double turns = std::arg(d_sums[t]) / two_pi;
            d_turn = phasor_of(-std::round(turns * d_symmetry) / d_symmetry);
            d_quiet_until = first + t + d_length;
            ++d_found;
            its.starts_training = true;
            its.score = share * static_cast<float>(d_length);
            its.frequency = d_input.status().carrier_offset;
            its.snr_db = 10 * std::log10(share / std::max(1 - share, 1e-6f));
        }
        out.set(t, in[t] * d_turn);
    }
    return true;
}

} // namespace gr::robust::dsp
