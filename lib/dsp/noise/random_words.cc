// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/noise/random_words.h"

#include <random>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/noise/random_words.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void fill_words(std::uint32_t* state, std::uint32_t* words, index count)
{
    constexpr hn::RebindToUnsigned<float_tag> tag;
    for (index lane = 0; lane < max_lanes; lane += lanes) {
        auto s0 = hn::LoadU(tag, state + lane);
        auto s1 = hn::LoadU(tag, state + lane + max_lanes);
        auto s2 = hn::LoadU(tag, state + lane + 2 * max_lanes);
        auto s3 = hn::LoadU(tag, state + lane + 3 * max_lanes);
        for (index i = lane; i < count; i += max_lanes) {
            hn::StoreU(hn::RotateRight<32 - 7>(s0 + s3) + s0, tag, words + i);
            const auto shifted = hn::ShiftLeft<9>(s1);
            s2 = hn::Xor(s2, s0);
            s3 = hn::Xor(s3, s1);
            s1 = hn::Xor(s1, s2);
            s0 = hn::Xor(s0, s3);
            s2 = hn::Xor(s2, shifted);
            s3 = hn::RotateRight<32 - 11>(s3);
        }
        hn::StoreU(s0, tag, state + lane);
        hn::StoreU(s1, tag, state + lane + max_lanes);
        hn::StoreU(s2, tag, state + lane + 2 * max_lanes);
        hn::StoreU(s3, tag, state + lane + 3 * max_lanes);
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(fill_words);

random_words::random_words(std::optional<std::uint64_t> seed)
{
    if (!seed) {
        std::random_device entropy;
        seed = std::uniform_int_distribution<std::uint64_t>()(entropy);
    }
    std::seed_seq{ *seed, *seed >> 32U }.generate(d_state.begin(), d_state.end());
}

void random_words::fill(std::uint32_t* words, index count)
{
    HWY_DYNAMIC_DISPATCH(fill_words)(d_state.data(), words, count);
}

} // namespace gr::robust::dsp
#endif
