// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/periodicity.h"

#include "dsp/simd/kernels.h"

#include <array>

namespace gr::robust::dsp {
namespace {

constexpr index num_lags = max_lanes;

/// The highest |correlation coefficient|^2 between the symbols and those from `shortest`
/// to `longest` symbols earlier.
float likeness(const_planar symbols, index count, index shortest, index longest)
{
    const index lags = longest - shortest + 1;
    alignas(64) std::array<float, num_lags> re;
    alignas(64) std::array<float, num_lags> im;
    const planar sums{ re.data(), im.data() };
    combine_conjugates({ { symbols }, { symbols + -longest }, count, lags }, sums);
    const const_planar earlier = symbols + -(shortest + longest) / 2;
    const float energy = std::max(real_inner(symbols, symbols, count),
                                  real_inner(earlier, earlier, count));
    float highest = 0;
    for (index i = 0; i < lags; ++i) {
        highest = std::max(highest, power_of(sums[i] / (energy + 1e-20f)));
    }
    return highest;
}

} // namespace

pattern classify(const_planar symbols, index count)
{
    // Random bits pass once in a thousand runs. On-off keying's mean alone gives 0.25.
    const float alike = std::max(16 / static_cast<float>(count), 0.3f);
    if (!(likeness(symbols, count, longest_period - num_lags + 1, longest_period) >
          alike)) {
        return pattern::random;
    }
    return likeness(symbols, count, 1, 1) > 0.8f ? pattern::tone : pattern::periodic;
}

bool is_plain(const_planar sequence, index count)
{
    const index longest = std::min<index>(8, count / 3);
    return longest > 0 &&
           likeness(sequence + longest, count - longest, 1, longest) > 0.8f;
}

} // namespace gr::robust::dsp
