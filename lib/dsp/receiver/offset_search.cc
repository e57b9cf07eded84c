// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/offset_search.h"

#include "dsp/receiver/condition.h"
#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {

offset_search::offset_search(index sps, index reach, index capacity)
    : d_sps(sps),
      d_reach(std::min(reach, 4 * sps)),
      d_turned(capacity * sps + 2 * d_reach),
      d_paths(2 * d_reach + 1)
{
}

float offset_search::find(
    const_planar samples, float limit, const_planar known, index count, float centre)
{
    const index width = 2 * d_reach + 1;
    const auto sps = static_cast<float>(d_sps);
    const float spacing = 1 / (3 * static_cast<float>(count));
    const auto steps = static_cast<int>(std::lround(max_offset / spacing));
    float best = 0;
    float strongest = 0;
    for (int step = -steps; step <= steps; ++step) {
        const float frequency = centre + static_cast<float>(step) * spacing;
        condition(samples + -d_reach,
                  (count - 1) * d_sps + width,
                  { limit, 1 / limit, 0, frequency / sps },
                  d_turned);
        combine_conjugates({ { known }, { d_turned, d_sps }, count, width }, d_paths);
        // Paths far from the strongest are mostly noise.
        float strength = 0;
        for (index i = 0; i < width; ++i) {
            const float distance = static_cast<float>(i - d_reach) / sps;
            strength += power_of(d_paths[i]) / (1 + distance * distance);
        }
        if (strength > strongest) {
            strongest = strength;
            best = frequency;
        }
    }
    return best;
}

} // namespace gr::robust::dsp
