// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/front_end/preamble_search.h"

#include "dsp/checks.h"
#include "dsp/receiver/condition.h"
#include "dsp/simd/kernels.h"

#include <boost/math/special_functions/gamma.hpp>

namespace gr::robust::dsp {

namespace {

std::vector<complex> checked(const std::vector<complex>& preamble)
{
    in_range("preamble length", preamble.size(), 48, 512);
    double energy = 0;
    for (const complex symbol : preamble) {
        energy += power_of(symbol);
    }
    require(
        energy > 1e-12 && energy < 1e18, "preamble", "finite and not all zero", energy);
    return preamble;
}

} // namespace

preamble_search::preamble_search(const std::vector<complex>& preamble,
                                 int sps,
                                 double false_alarm_rate,
                                 double max_offset)
    : d_sps(in_range("sps", sps, 1, 8)),
      d_length(static_cast<index>(preamble.size())),
      d_correlator(checked(preamble), d_sps, in_range("max_offset", max_offset, 0, 0.5)),
      d_guard((d_length - paths) * d_sps),
      d_look_ahead(2 * block_samples + d_guard + d_correlator.reach() +
                   (paths - 1) * d_sps),
      d_stream(1, (paths + 8) * d_sps, d_look_ahead, false),
      d_meter(d_sps),
      d_preamble(d_length),
      d_matched(d_length),
      d_residual(d_length),
      d_sums((paths + 7) * d_sps),
      d_turned((d_length + 2 * paths + 16) * d_sps),
      d_ahead(4 + 4 * block_samples / d_guard)
{
    for (index t = 0; t < d_length; ++t) {
        d_preamble.set(t, preamble[t]);
        d_matched.set(t, std::conj(preamble[t]));
    }
    scale(1 / std::sqrt(real_inner(d_matched, d_matched, d_length)),
          d_matched,
          d_matched,
          d_length);
    d_found.reserve(d_ahead.capacity());
    set_false_alarm_rate(false_alarm_rate);
}

/// In white noise each path's energy is exponential, so their sum has a gamma law.
void preamble_search::set_false_alarm_rate(double rate)
{
    d_false_alarm_rate = in_range("false_alarm_rate", rate, 1e-15, 1e-2);
    d_threshold = static_cast<float>(boost::math::gamma_q_inv(
        static_cast<double>(paths), rate / static_cast<double>(d_correlator.offsets())));
}

void preamble_search::begin_stream()
{
    d_stream.restart();
    d_scanned = 0;
    d_candidate.reset();
    d_ahead.clear();
}

symbol_span preamble_search::next()
{
    // The scan runs ahead of the output, until no better peak can replace one in this
    // block.
    const position now = d_stream.now();
    if (d_stream.available(now, d_look_ahead) == 0) {
        return {};
    }
    while (d_scanned < now + block_samples + d_guard + (paths - 1) * d_sps) {
        scan_block();
    }
    const index count = d_stream.available(now, block_samples);
    interleave(1, d_stream.samples(now), d_samples.data(), count);
    d_found.clear();
    for (; !d_ahead.empty() && d_ahead.front().where < now + count; d_ahead.pop_front()) {
        d_found.push_back(d_ahead.front());
    }
    return d_stream.advance(count);
}

void preamble_search::scan_block()
{
    if (d_scanned == 0) {
        d_correlator.restart(d_stream.samples(0));
    }
    const bool quiet =
        d_correlator.scan(d_stream.samples(d_scanned)) <= d_threshold && !d_candidate;
    for (index t = 0; t < block_samples && !quiet; ++t) {
        const position first_path = d_scanned + t - (paths - 1) * d_sps;
        if (d_correlator.score(t) > (d_candidate ? d_candidate->score : d_threshold)) {
            d_candidate = { std::max<position>(first_path, 0),
                            d_correlator.score(t),
                            d_correlator.best_offset(t) };
        }
        if (d_candidate && first_path >= d_candidate->where + d_guard) {
            d_ahead.push_back(refine(*d_candidate));
            d_candidate.reset();
        }
    }
    d_scanned += block_samples;
}

/// Estimates on the clipped samples, amplitudes and all.
preamble_search::detection preamble_search::refine(const peak& found)
{
    const index before = 3 * d_sps;
    const index lags = (paths + 7) * d_sps;
    const index length = (d_length - 1) * d_sps + lags;
    const auto sps = static_cast<float>(d_sps);
    const float unit =
        std::sqrt(d_meter.read_chunk(d_stream.samples(found.where))) + 1e-30f;
    const auto correlate = [&](float frequency) {
        condition(d_stream.samples(found.where - before),
                  length,
                  { 2.5f * unit, 1 / unit, 0, frequency / sps },
                  d_turned);
        combine({ { d_matched }, { d_turned, d_sps }, d_length, lags }, d_sums);
        return std::sqrt(real_inner(d_sums + before, d_sums + before, paths * d_sps));
    };
    const auto vertex = [](float low, float middle, float high) {
        return std::clamp(
            (high - low) / (2 * std::max(2 * middle - low - high, 1e-20f)), -0.5f, 0.5f);
    };

    detection result;
    result.score = found.score;
    const float spacing = d_correlator.spacing();
    const float coarse = found.frequency;
    if (d_correlator.offsets() > 1) {
        result.frequency = coarse + spacing * vertex(correlate(coarse - spacing),
                                                     correlate(coarse),
                                                     correlate(coarse + spacing));
    }
    correlate(result.frequency);
    index best = before;
    for (index lag = before; lag < before + paths * d_sps; ++lag) {
        best = power_of(d_sums[lag]) > power_of(d_sums[best]) ? lag : best;
    }
    result.where = found.where + best - before;
    result.timing = vertex(
        std::abs(d_sums[best - 1]), std::abs(d_sums[best]), std::abs(d_sums[best + 1]));
    const float norm = std::sqrt(real_inner(d_preamble, d_preamble, d_length));
    result.gain = d_sums[best] *
                  std::polar(unit / norm,
                             two_pi * result.frequency * static_cast<float>(best) / sps);
    result.snr_db = measure_snr(best % d_sps, lags / d_sps);
    return result;
}

/// What a few paths do not explain is noise. They are fitted by conjugate gradients.
float preamble_search::measure_snr(index first_lag, index num_paths)
{
    const index rows = d_length - num_paths + 1;
    const planar residual = d_residual;
    for (index t = 0; t < rows; ++t) {
        residual.set(t, d_turned[first_lag + (t + num_paths - 1) * d_sps]);
    }
    const float total = real_inner(residual, residual, rows);
    const planar echoes = d_turned;
    float last_pull = 1e30f;
    for (int round = 0; round < 5; ++round) {
        combine_conjugates({ { residual }, { d_preamble }, rows, num_paths }, d_sums);
        const float pull = real_inner(d_sums, d_sums, num_paths) + 1e-30f;
        combine({ { d_sums }, { d_preamble }, num_paths, rows },
                echoes,
                round > 0 ? pull / last_pull : 0);
        blend(-pull / (real_inner(echoes, echoes, rows) + 1e-30f),
              echoes,
              1,
              residual,
              rows);
        last_pull = pull;
    }
    const float noise = real_inner(residual, residual, rows) * static_cast<float>(rows) /
                        static_cast<float>(rows - num_paths);
    return 10 * std::log10(std::clamp(total / (noise + 1e-30f) - 1, 1e-2f, 1e6f));
}

} // namespace gr::robust::dsp
