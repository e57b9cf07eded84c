// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/soft/soft_bits.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/soft/soft_bits.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void max_log_bits(const float* costs, index count, const bit_labels& labels, float* out)
{
    const index bits = labels.bits();
    std::array<float, soft_batch> soft;
    for (index which = 0; which < bits; ++which) {
        for (index t = 0; t < count; t += lanes) {
            vec as_zero = splat(1e30f);
            vec as_one = as_zero;
            for (index point = 0; point < index{ 1 } << bits; ++point) {
                const vec cost = load(costs + point * soft_batch + t);
                if (labels.bit(point, which)) {
                    as_one = hn::Min(as_one, cost);
                } else {
                    as_zero = hn::Min(as_zero, cost);
                }
            }
            const vec scaled = (as_zero - as_one) * splat(bit_labels::per_nat);
            store(hn::Clamp(scaled, splat(-bit_labels::limit), splat(bit_labels::limit)),
                  soft.data() + t);
        }
        for (index t = 0; t < count; ++t) {
            out[t * bits + which] = soft[t];
        }
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(max_log_bits);

void soft_bits_from_costs(const float* costs,
                          index count,
                          const bit_labels& labels,
                          float* out)
{
    HWY_DYNAMIC_DISPATCH(max_log_bits)(costs, count, labels, out);
}

} // namespace gr::robust::dsp
#endif
