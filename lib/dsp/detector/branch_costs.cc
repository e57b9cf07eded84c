// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/branch_costs.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/detector/branch_costs.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/fast_log-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {
namespace {

/// Returns the least rank in each lane.
HWY_INLINE vec extend(const branching& step, index s, const branch_results& out)
{
    const search_model& model = step.model;
    const float ahead_softness = model.ahead_softness;
    const survivor& path = step.survivors[s];
    const planar residual = out.residual;
    vec older = zero();
    for (index i = 0; i < std::max(model.observations(), model.sps + 1); i += lanes) {
        product_sum echoes = no_products();
        for (index age = 1; age < model.span; ++age) {
            echoes.add_product(splat(step.values[path.history[age - 1]]),
                               load(model.column(age) + i));
        }
        const cvec left = sub(load(step.observed + i), echoes.total<false>());
        store(left, residual + i);
        older = older + hn::IfThenZeroElse(first(model.sps + 1 - i), power(left));
    }
    if (model.ahead_rows > 1) {
        older = hn::SumOfLanes(floats, older);
    }
    const vec distance_of_older =
        hn::MulAdd(older, splat(1 / ahead_softness), splat(1.0f));

    const vec freedom = splat(model.freedom);
    const index used = step.used_symbols;
    vec least = splat(1e30f);
    for (index a = 0; a < used; a += lanes) {
        const cvec symbol = load(step.symbols + a);
        const auto distance = [&](index i) HWY_ATTR {
            return power(sub(splat(residual[i]), mul(splat(model.columns[i]), symbol)));
        };
        vec metric = splat(path.metric) + load(step.penalties + a);
        vec surge = splat(path.surge);
        for (index p = 0; p < model.sps; ++p) {
            // ln v + (freedom + 1) ln(1 + |u|^2 / (freedom v))
            const vec u = distance(p);
            const vec v = hn::MulAdd(splat(model.persistence), surge, splat(1.0f));
            const vec spread = hn::MulAdd(u, splat(1 / model.freedom), v);
            metric = hn::MulAdd(freedom + splat(1.0f),
                                fast_log(spread),
                                hn::NegMulAdd(freedom, fast_log(v), metric));
            surge = (surge + hn::Min(u, splat(noise_model::largest_surge))) * splat(0.5f);
        }
        const vec ahead =
            hn::MulAdd(distance(model.sps), splat(1 / ahead_softness), distance_of_older);
        const vec rank = hn::MulAdd(splat(ahead_softness), fast_log(ahead), metric);
        const index at = s * step.num_symbols + a;
        store(metric, out.metrics + at);
        store(hn::Max(surge, splat(1e-6f)), out.surges + at);
        store(rank, out.ranks + at);
        least = hn::Min(least, rank);
    }
    return least;
}

/// The usual few keys are placed by counting the smaller ones, with no branch to
/// mispredict.
HWY_INLINE void sort_keys(std::uint32_t* keys, index count)
{
    if (count > lanes) {
        std::sort(keys, keys + count);
        return;
    }
    constexpr hn::RebindToUnsigned<float_tag> words;
    const auto all = hn::LoadU(words, keys);
    const auto valid = hn::RebindMask(words, first(count));
    std::array<std::uint32_t, lanes> unsorted;
    hn::StoreU(all, words, unsorted.data());
    for (index n = 0; n < count; ++n) {
        keys[hn::CountTrue(words, hn::And(valid, all < hn::Set(words, unsorted[n])))] =
            unsorted[n];
    }
}

/// Of the candidates that rank at most `beam` behind `least`. Returns how many.
HWY_INLINE index collect_keys(const branching& step,
                              vec least,
                              float beam,
                              const branch_results& out)
{
    constexpr hn::RebindToUnsigned<float_tag> words;
    index count = 0;
    for (index s = 0; s < step.num_survivors; ++s) {
        for (index a = 0; a < step.used_symbols; a += lanes) {
            // The bits of a float that is not negative sort as the float does.
            const vec behind = load(out.ranks + (s * step.num_symbols + a)) - least;
            const auto key =
                hn::Or(hn::And(hn::BitCast(words, behind), hn::Set(words, 0xffff0000U)),
                       hn::Iota(words, 0) +
                           hn::Set(words, static_cast<std::uint32_t>(s * 256 + a)));
            // Compressing straight into memory is many times slower on AMD.
            const auto kept = hn::RebindMask(words, behind <= splat(beam));
            hn::StoreU(hn::Compress(key, kept), words, out.keys + count);
            count += static_cast<index>(hn::CountTrue(words, kept));
        }
    }
    return count;
}

/// The widest beam that holds at most so many candidates, by bisection of its logarithm.
float narrowed(
    const branching& step, vec least, float beam, index most, const branch_results& out)
{
    // Steps of 0.87, to the powers 16, 8, 4, 2 and 1.
    constexpr std::array<float, 5> factors{ 0.1077f, 0.3282f, 0.5729f, 0.7569f, 0.87f };
    for (const float factor : factors) {
        const vec limit = splat(beam * factor);
        index count = 0;
        for (index s = 0; s < step.num_survivors; ++s) {
            for (index a = 0; a < step.used_symbols; a += lanes) {
                const vec behind = load(out.ranks + (s * step.num_symbols + a)) - least;
                count += static_cast<index>(hn::CountTrue(floats, behind <= limit));
            }
        }
        beam *= count > most ? factor : 1;
    }
    return beam * factors.back();
}

} // namespace

index score_and_prune(const branching& step,
                      float beam,
                      index most,
                      const branch_results& out)
{
    vec least = splat(1e30f);
    for (index s = step.num_survivors - 1; s >= 0; --s) {
        least = hn::Min(least, extend(step, s, out));
    }
    least = hn::MinOfLanes(floats, least);

    index count = collect_keys(step, least, beam, out);
    if (count > most) {
        count = collect_keys(step, least, narrowed(step, least, beam, most, out), out);
    }
    sort_keys(out.keys, count);
    return count;
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(score_and_prune);

index score_branches(const branching& step,
                     float beam,
                     index most,
                     const branch_results& out)
{
    return HWY_DYNAMIC_DISPATCH(score_and_prune)(step, beam, most, out);
}

} // namespace gr::robust::dsp
#endif
