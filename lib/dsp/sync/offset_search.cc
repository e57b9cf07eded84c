// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/offset_search.h"

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {
namespace {

/// Three to the width of a line.
frequency_grid grid_for(index count)
{
    const float spacing = 1 / (3 * static_cast<float>(std::max<index>(count, 1)));
    const index steps = std::lround(carrier::search_range / spacing);
    return { -spacing * static_cast<float>(steps), spacing, 2 * steps + 1 };
}

} // namespace

offset_search::offset_search(index sps, index reach, index capacity)
    : d_reach(std::min(reach, 4 * sps)),
      d_conditioner(capacity * sps + 2 * d_reach),
      d_samples(capacity * sps + 2 * d_reach),
      d_products(capacity),
      d_powers(grid_for(capacity).count)
{
}

float offset_search::find(const symbol_run& run, float centre)
{
    d_conditioner.load(run,
                       { 1 / run.limit, { 0, centre } },
                       -d_reach,
                       (run.count - 1) * run.sps + 2 * d_reach + 1,
                       d_samples);
    const frequency_grid grid = grid_for(run.count);
    d_powers.clear();
    for (index path = 0; path <= 2 * d_reach; ++path) {
        for (index t = 0; t < run.count; ++t) {
            d_products.set(t, d_samples[path + t * run.sps] * std::conj((*run.known)[t]));
        }
        // Paths far from the strongest are mostly noise.
        const float distance =
            static_cast<float>(path - d_reach) / static_cast<float>(run.sps);
        add_periodogram(
            d_products, run.count, grid, 1 / (1 + distance * distance), d_powers.data());
    }
    const float* powers = d_powers.data();
    return centre + grid[std::max_element(powers, powers + grid.count) - powers];
}

} // namespace gr::robust::dsp
