// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/front_end/phase_correlator.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/front_end/phase_correlator.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

using layout = phase_correlator::layout;
constexpr index block_lags = phase_correlator::block_lags;
/// One byte for each float of a vector.
constexpr hn::Rebind<std::int8_t, float_tag> few_bytes;

/// Direction q gets the cosine of the angle from q eighths of a turn.
void project(
    const_planar samples, index count, float amplitude, std::int8_t* planes, index stride)
{
    for (index t = 0; t < count; t += lanes) {
        const cvec x = load(samples + t);
        const cvec unit = mul(
            x,
            splat(amplitude) * hn::ApproximateReciprocalSqrt(power(x) + splat(1e-35f)));
        const cvec half = mul(unit, splat(0.70710678f));
        const auto keep_direction = [&](index direction, vec cosine) HWY_ATTR {
            const auto rounded = hn::DemoteTo(few_bytes, hn::NearestInt(cosine));
            hn::StoreU(rounded, few_bytes, planes + direction * stride + t);
            hn::StoreU(hn::Zero(few_bytes) - rounded,
                       few_bytes,
                       planes + (direction + 4) * stride + t);
        };
        keep_direction(0, unit.re);
        keep_direction(1, half.re + half.im);
        keep_direction(2, unit.im);
        keep_direction(3, half.im - half.re);
    }
}

namespace {

void sum_pieces(layout& self)
{
    constexpr hn::CappedTag<std::int8_t, block_lags / 4> bytes;
    constexpr index width = hn::MaxLanes(bytes);
    for (index row = 0; row < 2 * self.pieces; ++row) {
        const std::int32_t* choices = self.choices.data() + row * self.piece_symbols;
        for (index t = 0; t < block_lags; t += 4 * width) {
            std::array totals{
                hn::Zero(bytes), hn::Zero(bytes), hn::Zero(bytes), hn::Zero(bytes)
            };
            for (index k = 0; k < self.piece_symbols; ++k) {
                const std::int8_t* products = self.planes.data() + choices[k] + t;
                for (index i = 0; i < 4; ++i) {
                    totals[i] = totals[i] + hn::LoadU(bytes, products + i * width);
                }
            }
            for (index i = 0; i < 4; ++i) {
                hn::StoreU(totals[i],
                           bytes,
                           self.sums.data() + row * block_lags + t + i * width);
            }
        }
    }
}

HWY_INLINE cvec load_piece(const std::int8_t* sums, index piece)
{
    const auto part = [&](index row) HWY_ATTR {
        constexpr hn::RebindToSigned<float_tag> integers;
        return hn::ConvertTo(
            floats,
            hn::PromoteTo(integers, hn::LoadU(few_bytes, sums + row * block_lags)));
    };
    return { part(2 * piece), part(2 * piece + 1) };
}

/// About the preamble's middle, the pieces' even part meets only the cosines and their
/// odd part only the sines. Offsets +f and -f share both sums.
void sum_offsets(layout& self, index first_pair, float* powers)
{
    const index half = self.pieces / 2;
    const complex* twiddles = self.twiddles.data() + first_pair * half;
    for (index t = 0; t < block_lags; t += lanes) {
        std::array<product_sum, layout::group> totals;
        totals.fill(no_products());
        for (index k = 0; k < half; ++k) {
            const cvec late = load_piece(self.sums.data() + t, half + k);
            const cvec early = load_piece(self.sums.data() + t, half - 1 - k);
            const cvec even = add(late, early);
            const cvec odd = sub(late, early);
            for (index i = 0; i < layout::group; ++i) {
                const cvec twiddle = splat(twiddles[k * layout::group + i]);
                totals[i] = { mul_add(even, twiddle.re, totals[i].by_re),
                              mul_add(odd, twiddle.im, totals[i].by_im) };
            }
        }
        for (index i = 0; i < layout::group; ++i) {
            float* row = powers + 2 * (first_pair + i) * self.power_stride + t;
            store(power(totals[i].total<false>()), row);
            store(power(totals[i].total<true>()), row + self.power_stride);
        }
    }
}

} // namespace

float score_lags(layout& self, float* scores)
{
    const index history = self.power_stride - block_lags;
    float* powers = self.powers.data() + history;
    for (index row = 1; row < 2 * self.pairs; ++row) {
        std::copy_n(powers + row * self.power_stride + block_lags - history,
                    history,
                    self.powers.data() + row * self.power_stride);
    }
    sum_pieces(self);
    for (index pair = 0; pair < self.pairs; pair += layout::group) {
        sum_offsets(self, pair, powers);
    }
    vec highest = zero();
    for (index t = 0; t < block_lags; t += lanes) {
        vec best = zero();
        for (index row = 1; row < 2 * self.pairs; ++row) {
            const float* last = powers + row * self.power_stride + t;
            vec score = load(last);
            for (index path = 1; path < phase_correlator::paths; ++path) {
                score = score + load(last - path * self.sps);
            }
            best = hn::Max(best, score);
        }
        store(best, scores + t);
        highest = hn::Max(highest, best);
    }
    return largest(highest);
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(project);
HWY_EXPORT(score_lags);

namespace {

using layout = phase_correlator::layout;

constexpr index directions = 8;
/// A piece of 18 projections of this size fits a byte.
constexpr float amplitude = 7;
constexpr index longest_piece = 18;
/// The mean of round(amplitude cos)^2 + round(amplitude sin)^2 over the angle.
constexpr double projected_power = 49.73;

layout make_layout(index length, index sps, double max_offset, float spacing)
{
    // A piece loses 0.7 dB at the largest offset.
    const index most =
        std::clamp<index>(std::lround(0.22 / (max_offset + 1e-4)), 1, longest_piece);
    const index pieces = 2 * ((length + 2 * most - 1) / (2 * most));
    const index piece_symbols = (length + pieces - 1) / pieces;
    const index pairs = 1 + std::lround(max_offset / spacing);
    const index padded_pairs =
        (pairs + layout::group - 1) / layout::group * layout::group;
    const index plane_stride =
        padded(phase_correlator::block_lags + length * sps + max_lanes);
    const index power_stride =
        phase_correlator::block_lags + padded((phase_correlator::paths - 1) * sps);
    return { sps,
             piece_symbols,
             pieces,
             pairs,
             plane_stride,
             power_stride,
             std::vector<std::int8_t>((directions + 1) * plane_stride),
             std::vector<std::int32_t>(
                 2 * pieces * piece_symbols,
                 static_cast<std::int32_t>(directions * plane_stride)),
             std::vector<std::int8_t>(2 * pieces * phase_correlator::block_lags),
             std::vector<complex>(padded_pairs * pieces / 2),
             float_buffer(2 * padded_pairs * power_stride) };
}

} // namespace

phase_correlator::phase_correlator(const std::vector<complex>& preamble,
                                   index sps,
                                   double max_offset)
    : d_reach(padded((static_cast<index>(preamble.size()) - 1) * sps)),
      // Midway between two offsets, the loss is 1.2 dB.
      d_spacing(0.58f / static_cast<float>(preamble.size())),
      d_layout(
          make_layout(static_cast<index>(preamble.size()), sps, max_offset, d_spacing))
{
    const auto is_sent = [](complex symbol) { return power_of(symbol) > 0; };
    const float reference =
        std::arg(*std::find_if(preamble.begin(), preamble.end(), is_sent));
    const index per_piece = d_layout.piece_symbols;
    for (index k = 0; k < static_cast<index>(preamble.size()); ++k) {
        const index eighths =
            std::lround((std::arg(preamble[k]) - reference) / two_pi * directions);
        for (index part = 0; part < 2 && is_sent(preamble[k]); ++part) {
            const index direction = (eighths + directions + 2 * part) % directions;
            d_layout.choices[(k / per_piece * 2 + part) * per_piece + k % per_piece] =
                static_cast<std::int32_t>(direction * d_layout.plane_stride + k * sps);
        }
    }

    const auto symbols =
        static_cast<double>(std::count_if(preamble.begin(), preamble.end(), is_sent));
    const index half = d_layout.pieces / 2;
    for (index i = 0; i < static_cast<index>(d_layout.twiddles.size()); ++i) {
        const index pair = i / (half * layout::group) * layout::group + i % layout::group;
        const index piece = i / layout::group % half;
        const double from_middle =
            (static_cast<double>(piece) + 0.5) * static_cast<double>(per_piece);
        d_layout.twiddles[i] =
            std::polar(1 / std::sqrt(symbols * projected_power),
                       2 * pi * d_spacing * static_cast<double>(pair) * from_middle);
    }
}

void phase_correlator::restart(const_planar samples)
{
    d_layout.powers.clear();
    HWY_DYNAMIC_DISPATCH(project)
    (samples,
     d_reach,
     amplitude,
     d_layout.planes.data() + block_lags,
     d_layout.plane_stride);
}

float phase_correlator::scan(const_planar samples)
{
    std::int8_t* planes = d_layout.planes.data();
    for (index row = 0; row < directions; ++row) {
        std::int8_t* plane = planes + row * d_layout.plane_stride;
        std::copy(plane + block_lags, plane + block_lags + d_reach, plane);
    }
    HWY_DYNAMIC_DISPATCH(project)
    (samples + d_reach, block_lags, amplitude, planes + d_reach, d_layout.plane_stride);
    return HWY_DYNAMIC_DISPATCH(score_lags)(d_layout, d_scores.data());
}

/// Rows 2 i and 2 i + 1 hold the offsets -i and +i spacings.
float phase_correlator::best_offset(index lag) const
{
    index best = 1;
    float highest = 0;
    for (index row = 1; row < 2 * d_layout.pairs; ++row) {
        const index last = (row + 1) * d_layout.power_stride - block_lags + lag;
        float score = 0;
        for (index path = 0; path < paths; ++path) {
            score += d_layout.powers[last - path * d_layout.sps];
        }
        best = score > highest ? row : best;
        highest = std::max(highest, score);
    }
    const index pair = best / 2;
    return static_cast<float>(best % 2 == 0 ? -pair : pair) * d_spacing;
}

} // namespace gr::robust::dsp
#endif
