// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/front_end/preamble_search.h"

#include "dsp/checks.h"
#include "dsp/receiver/condition.h"
#include "dsp/simd/kernels.h"

#include <boost/math/special_functions/gamma.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/front_end/preamble_search.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void keep_phases(const_planar in, index count, planar out)
{
    for (index t = 0; t < count; t += lanes) {
        const cvec x = load(in + t);
        store(mul(x, hn::ApproximateReciprocalSqrt(power(x) + splat(1e-35f))), out + t);
    }
}

/// Adds the energies of some paths, and keeps the best frequency bin for each lag.
void score_bin(const_planar sums,
               index count,
               index paths,
               index sps,
               index bin,
               float* scores,
               float* bins)
{
    for (index t = 0; t < count; t += lanes) {
        vec score = zero();
        for (index path = 0; path < paths; ++path) {
            score = score + power(load(sums + (t + path * sps)));
        }
        const vec best = bin > 0 ? load(scores + t) : splat(-1.0f);
        store(
            hn::IfThenElse(score > best, splat(static_cast<float>(bin)), load(bins + t)),
            bins + t);
        store(hn::Max(score, best), scores + t);
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(keep_phases);
HWY_EXPORT(score_bin);

preamble_search::preamble_search(const std::vector<complex>& preamble,
                                 int sps,
                                 double false_alarm_rate,
                                 double max_offset)
    : d_sps(in_range("sps", sps, 1, 8)),
      d_length(static_cast<index>(in_range("preamble length", preamble.size(), 48, 512))),
      d_piece(std::clamp<index>(
          std::lround(0.17 / (in_range("max_offset", max_offset, 0, 0.2) + 1e-4)),
          1,
          d_length)),
      d_pieces((d_length + d_piece - 1) / d_piece),
      d_bins(2 * std::lround(max_offset * 2 * static_cast<double>(d_length)) + 1),
      d_guard((d_length - paths) * d_sps),
      d_width(padded(block_samples + paths * d_sps)),
      d_stream(1,
               (paths + 8) * d_sps,
               2 * block_samples + d_guard + (d_length + paths) * d_sps),
      d_preamble(d_length),
      d_matched(d_length),
      d_twiddles(d_bins * d_pieces),
      d_phases(d_width + d_length * d_sps),
      d_partial(d_pieces * d_width + d_length),
      d_sums(d_width),
      d_turned((d_length + 2 * paths + 16) * d_sps),
      d_ahead(4 + 4 * block_samples / d_guard)
{
    double energy = 0;
    for (const complex symbol : preamble) {
        energy += power_of(symbol);
    }
    require(
        energy > 1e-12 && energy < 1e18, "preamble", "finite and not all zero", energy);
    for (index t = 0; t < d_length; ++t) {
        d_preamble.set(t, preamble[t]);
        d_matched.set(t, std::conj(preamble[t]) / static_cast<float>(std::sqrt(energy)));
    }
    for (index bin = 0; bin < d_bins; ++bin) {
        for (index piece = 0; piece < d_pieces; ++piece) {
            d_twiddles.set(bin * d_pieces + piece,
                           std::polar(1.0f,
                                      -two_pi * frequency_of(bin) *
                                          static_cast<float>(piece * d_piece)));
        }
    }
    d_found.reserve(d_ahead.capacity());
    set_false_alarm_rate(false_alarm_rate);
}

float preamble_search::frequency_of(index bin) const
{
    const index from_centre = bin - d_bins / 2;
    return static_cast<float>(from_centre) / static_cast<float>(2 * d_length);
}

/// In white noise each path's energy is exponential, so their sum has a gamma law.
void preamble_search::set_false_alarm_rate(double rate)
{
    d_false_alarm_rate = in_range("false_alarm_rate", rate, 1e-15, 1e-2);
    d_threshold = static_cast<float>(boost::math::gamma_q_inv(
        static_cast<double>(paths), rate / static_cast<double>(d_bins)));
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
    if (d_stream.available(
            now, 2 * block_samples + d_guard + (d_length + paths) * d_sps) == 0) {
        return {};
    }
    while (d_scanned < now + block_samples + d_guard) {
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
    HWY_DYNAMIC_DISPATCH(keep_phases)
    (d_stream.samples(d_scanned), d_width + (d_length - 1) * d_sps, d_phases);
    for (index piece = 0; piece < d_pieces; ++piece) {
        const index first = piece * d_piece;
        combine({ { d_matched + first },
                  { d_phases + first * d_sps, d_sps },
                  std::min(d_piece, d_length - first),
                  d_width },
                d_partial + piece * d_width);
    }
    for (index bin = 0; bin < d_bins; ++bin) {
        combine({ { d_twiddles + bin * d_pieces },
                  { d_partial, d_width },
                  d_pieces,
                  d_width },
                d_sums);
        HWY_DYNAMIC_DISPATCH(score_bin)
        (d_sums, block_samples, paths, d_sps, bin, d_scores.data(), d_best_bins.data());
    }
    for (index t = 0; t < block_samples; ++t, ++d_scanned) {
        if (d_scores[t] > (d_candidate ? d_candidate->score : d_threshold)) {
            d_candidate = { d_scanned, d_scores[t], static_cast<index>(d_best_bins[t]) };
        }
        if (d_candidate && d_scanned >= d_candidate->where + d_guard) {
            d_ahead.push_back(refine(*d_candidate));
            d_candidate.reset();
        }
    }
}

/// Estimates on the clipped samples, amplitudes and all.
preamble_search::detection preamble_search::refine(const peak& found)
{
    const index before = 3 * d_sps;
    const index lags = (paths + 7) * d_sps;
    const index length = (d_length - 1) * d_sps + lags;
    const auto sps = static_cast<float>(d_sps);
    const float unit = std::sqrt(d_stream.level(found.where, d_length * d_sps)) + 1e-30f;
    const auto correlate = [&](float frequency) {
        condition(d_stream.samples(found.where - before),
                  length,
                  { 2.5f * unit, 1 / unit, 0, frequency / sps },
                  d_turned);
        combine({ { d_matched }, { d_turned, d_sps }, d_length, lags }, d_sums);
        return inner(d_sums + before, d_sums + before, paths * d_sps).real();
    };
    const auto vertex = [](float low, float middle, float high) {
        return std::clamp(
            (high - low) / (2 * std::max(2 * middle - low - high, 1e-20f)), -0.5f, 0.5f);
    };

    detection result;
    result.score = found.score;
    const float spacing = 1 / static_cast<float>(2 * d_length);
    const float coarse = frequency_of(found.bin);
    if (d_bins > 1) {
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
    const float norm = std::sqrt(inner(d_preamble, d_preamble, d_length).real());
    result.gain = d_sums[best] *
                  std::polar(unit / norm,
                             two_pi * result.frequency * static_cast<float>(best) / sps);
    result.snr_db = measure_snr(best % d_sps, lags / d_sps);
    return result;
}

/// What a few paths do not explain is noise. Each round correlates what is left.
float preamble_search::measure_snr(index first_lag, index num_paths)
{
    const index rows = d_length - num_paths + 1;
    const const_planar symbols = d_preamble + (num_paths - 1);
    const planar residual = d_partial;
    for (index t = 0; t < rows; ++t) {
        residual.set(t, d_turned[first_lag + (t + num_paths - 1) * d_sps]);
    }
    const float total = inner(residual, residual, rows).real();
    for (index n = 0; n < 4 * num_paths; ++n) {
        const const_planar echo = symbols + -(n % num_paths);
        const complex tap =
            -inner(echo, residual, rows) / (inner(echo, echo, rows).real() + 1e-30f);
        const float re = tap.real();
        const float im = tap.imag();
        combine({ { { &re, &im } }, { echo }, 1, rows }, residual, 1);
    }
    const float noise = inner(residual, residual, rows).real() *
                        static_cast<float>(rows) / static_cast<float>(rows - num_paths);
    return 10 * std::log10(std::clamp(total / (noise + 1e-30f) - 1, 1e-2f, 1e6f));
}

} // namespace gr::robust::dsp
#endif
