// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/simd/kernels.h"

#include <array>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/simd/kernels.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {
namespace {

HWY_INLINE void add_to(const cvec& value, planar out, float keep)
{
    store(keep == 0 ? value : add(value, mul(load(out), splat(keep))), out);
}

/// Adds 1 to the lanes that the mask picks. Before AVX-512, a mask is itself -1 there.
template <typename Counts>
HWY_INLINE Counts count_if(mask which, Counts counts)
{
    constexpr hn::RebindToSigned<float_tag> integers;
#if HWY_TARGET <= HWY_AVX3
    return hn::IfThenElse(
        hn::RebindMask(integers, which), counts + hn::Set(integers, 1), counts);
#else
    return counts - hn::VecFromMask(integers, hn::RebindMask(integers, which));
#endif
}

template <bool conjugate>
HWY_INLINE void sum_rows(const row_sum& terms, planar out, float keep)
{
    const auto [weights, rows, count, width] = terms;
    index column = 0;
    for (; column + lanes < width; column += 2 * lanes) {
        product_sum left = no_products();
        product_sum right = no_products();
        for (index i = 0; i < count; ++i) {
            const cvec weight = splat(weights.first[i * weights.step]);
            const const_planar row = rows.first + (i * rows.step + column);
            left.add_product(weight, load(row));
            right.add_product(weight, load(row + lanes));
        }
        add_to(left.total<conjugate>(), out + column, keep);
        add_to(right.total<conjugate>(), out + (column + lanes), keep);
    }
    if (column < width) {
        product_sum even = no_products();
        product_sum odd = no_products();
        const const_planar top = rows.first + column;
        index i = 0;
        for (; i + 1 < count; i += 2) {
            even.add_product(splat(weights.first[i * weights.step]),
                             load(top + i * rows.step));
            odd.add_product(splat(weights.first[(i + 1) * weights.step]),
                            load(top + (i + 1) * rows.step));
        }
        if (i < count) {
            even.add_product(splat(weights.first[i * weights.step]),
                             load(top + i * rows.step));
        }
        add_to(add(even.total<conjugate>(), odd.total<conjugate>()), out + column, keep);
    }
}

} // namespace

void sum_plain_rows(const row_sum& terms, planar out, float keep)
{
    sum_rows<false>(terms, out, keep);
}

void sum_conjugate_rows(const row_sum& terms, planar out, float keep)
{
    sum_rows<true>(terms, out, keep);
}

void inner_product(const_planar a, const_planar b, index count, complex& out)
{
    cvec total = complex_zero();
    for (index i = 0; i < count; i += lanes) {
        total = add(total, keep_first(count - i, mul(conj(load(a + i)), load(b + i))));
    }
    out = sum(total);
}

float real_inner_product(const_planar a, const_planar b, index count)
{
    vec total = zero();
    for (index i = 0; i < count; i += lanes) {
        const cvec x = load(a + i);
        const cvec y = load(b + i);
        total = total +
                hn::IfThenElseZero(first(count - i), hn::MulAdd(x.re, y.re, x.im * y.im));
    }
    return sum(total);
}

void blend_vectors(float a, const_planar x, float b, planar y, index count)
{
    for (index i = 0; i < count; i += lanes) {
        const cvec mixed = add(mul(load(x + i), splat(a)), mul(load(y + i), splat(b)));
        store(keep_first(count - i, mixed), y + i);
    }
}

void scale_vector(float a, const_planar x, planar out, index count)
{
    for (index i = 0; i < count; i += lanes) {
        store(keep_first(count - i, mul(load(x + i), splat(a))), out + i);
    }
}

void interleave_vector(float a, const_planar x, complex* out, index count)
{
    for (index i = 0; i < count; i += lanes) {
        store_interleaved(mul(load(x + i), splat(a)), out + i);
    }
}

/// Horner's rule, on two vectors of frequencies so that neither waits for itself.
void sum_periodogram(const_planar x,
                     index count,
                     const frequency_grid& frequencies,
                     float weight,
                     float* powers)
{
    for (index k = 0; k < frequencies.count; k += 2 * lanes) {
        const vec spacing = splat(frequencies.spacing);
        const cvec low_turn = phasor(hn::MulAdd(iota(), spacing, splat(frequencies[k])));
        const cvec high_turn =
            phasor(hn::MulAdd(iota(), spacing, splat(frequencies[k + lanes])));
        cvec low = complex_zero();
        cvec high = complex_zero();
        for (index t = 0; t < count; ++t) {
            low = mul_add(low, low_turn, splat(x[t]));
            high = mul_add(high, high_turn, splat(x[t]));
        }
        store(hn::MulAdd(splat(weight), power(low), load(powers + k)), powers + k);
        store(hn::MulAdd(splat(weight), power(high), load(powers + k + lanes)),
              powers + k + lanes);
    }
}

index split_and_clean(const complex* samples, index count, planar out)
{
    std::array<complex, lanes> tail{};
    std::copy_n(samples + count / lanes * lanes, count % lanes, tail.begin());
    index bad = 0;
    for (index i = 0; i < count; i += lanes) {
        const cvec x = load_interleaved(i + lanes <= count ? samples + i : tail.data());
        const vec size = hn::Max(hn::Abs(x.re), hn::Abs(x.im));
        const mask finite = hn::And(hn::Abs(x.re) <= splat(max_amplitude),
                                    hn::Abs(x.im) <= splat(max_amplitude));
        const mask usable = hn::And(finite, size >= splat(min_amplitude));
        if (HWY_LIKELY(hn::AllTrue(floats, usable))) {
            store(x, out + i);
            continue;
        }
        bad += lanes - static_cast<index>(hn::CountTrue(floats, finite));
        store(keep(usable, x), out + i);
    }
    return bad;
}

/// The smallest value that has more than `rank` values at or below it.
float select_by_rank(const float* values, index count, index rank)
{
    constexpr hn::RebindToSigned<float_tag> integers;
    const vec none = splat(std::numeric_limits<float>::max());
    const auto needed = hn::Set(integers, static_cast<std::int32_t>(rank));
    vec smallest = none;
    for (index i = 0; i < count; i += 2 * lanes) {
        const vec left = hn::IfThenElse(first(count - i), load(values + i), none);
        const vec right =
            hn::IfThenElse(first(count - i - lanes), load(values + i + lanes), none);
        auto below_left = hn::Zero(integers);
        auto below_right = hn::Zero(integers);
        for (index other = 0; other < count; ++other) {
            const vec value = splat(values[other]);
            below_left = count_if(value <= left, below_left);
            below_right = count_if(value <= right, below_right);
        }
        smallest = hn::Min(
            smallest,
            hn::Min(
                hn::IfThenElse(hn::RebindMask(floats, below_left > needed), left, none),
                hn::IfThenElse(
                    hn::RebindMask(floats, below_right > needed), right, none)));
    }
    return hn::GetLane(hn::MinOfLanes(floats, smallest));
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(sum_plain_rows);
HWY_EXPORT(sum_conjugate_rows);
HWY_EXPORT(inner_product);
HWY_EXPORT(real_inner_product);
HWY_EXPORT(blend_vectors);
HWY_EXPORT(scale_vector);
HWY_EXPORT(interleave_vector);
HWY_EXPORT(sum_periodogram);
HWY_EXPORT(split_and_clean);
HWY_EXPORT(select_by_rank);

void combine(const row_sum& terms, planar out, float keep)
{
    HWY_DYNAMIC_DISPATCH(sum_plain_rows)(terms, out, keep);
}

void combine_conjugates(const row_sum& terms, planar out, float keep)
{
    HWY_DYNAMIC_DISPATCH(sum_conjugate_rows)(terms, out, keep);
}

void inner(const_planar a, const_planar b, index count, complex& out)
{
    HWY_DYNAMIC_DISPATCH(inner_product)(a, b, count, out);
}

float real_inner(const_planar a, const_planar b, index count)
{
    return HWY_DYNAMIC_DISPATCH(real_inner_product)(a, b, count);
}

void blend(float a, const_planar x, float b, planar y, index count)
{
    HWY_DYNAMIC_DISPATCH(blend_vectors)(a, x, b, y, count);
}

void scale(float a, const_planar x, planar out, index count)
{
    HWY_DYNAMIC_DISPATCH(scale_vector)(a, x, out, count);
}

void interleave(float a, const_planar x, complex* out, index count)
{
    HWY_DYNAMIC_DISPATCH(interleave_vector)(a, x, out, count);
}

void add_periodogram(const_planar x,
                     index count,
                     const frequency_grid& frequencies,
                     float weight,
                     float* powers)
{
    HWY_DYNAMIC_DISPATCH(sum_periodogram)(x, count, frequencies, weight, powers);
}

index split_clean(const complex* samples, index count, planar out)
{
    return HWY_DYNAMIC_DISPATCH(split_and_clean)(samples, count, out);
}

float order_statistic(const float* values, index count, index rank)
{
    return HWY_DYNAMIC_DISPATCH(select_by_rank)(values, count, rank);
}

float median_of(const float* values, index count)
{
    constexpr index most = 128;
    std::array<float, most + 2 * max_lanes> spread{};
    const index used = std::min(count, most);
    for (index i = 0; i < used; ++i) {
        spread[i] = values[i * count / used];
    }
    return order_statistic(spread.data(), used, used / 2);
}

float robust_mean(const float* powers, index count)
{
    const float limit = 6 * median_of(powers, count);
    float total = 0;
    for (index i = 0; i < count; ++i) {
        total += std::min(powers[i], limit);
    }
    return total / static_cast<float>(count);
}

} // namespace gr::robust::dsp
#endif
