// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/line_tracker.h"

namespace gr::robust::dsp {

line_tracker::line_tracker(index num_bins, index lag, costs moving)
    : d_num_bins(num_bins),
      d_lag(lag),
      d_costs(moving),
      d_scores((lag + 1) * num_bins),
      d_reached(num_bins),
      d_slope(num_bins)
{
    for (index bin = 0; bin < num_bins; ++bin) {
        d_slope[bin] = moving.step * static_cast<float>(bin);
    }
    // With no evidence, the middle bin wins.
    std::fill_n(scores(0), num_bins, -moving.step);
    scores(0)[num_bins / 2] = 0;
}

float* line_tracker::scores(index age)
{
    return d_scores.data() + (d_newest + d_lag + 1 - age) % (d_lag + 1) * d_num_bins;
}

index line_tracker::update(const float* nats)
{
    // The best score is 0. A pass in each direction finds the cheapest way to every bin.
    // On a slope of one step a bin, that is a running maximum.
    const float* before = scores(0);
    const float* slope = d_slope.data();
    float* reached = d_reached.data();
    const float floor = -d_costs.jump;
    float carried = floor;
    for (index bin = 0; bin < d_num_bins; ++bin) {
        carried = std::max(carried, before[bin] + slope[bin]);
        reached[bin] = carried - slope[bin];
    }
    d_newest = (d_newest + 1) % (d_lag + 1);
    float* now = scores(0);
    carried = floor - slope[d_num_bins - 1];
    float best = floor;
    for (index bin = d_num_bins - 1; bin >= 0; --bin) {
        carried = std::max(carried, reached[bin] - slope[bin]);
        now[bin] = std::max(carried + slope[bin], floor) + nats[bin];
        best = std::max(best, now[bin]);
    }
    index line = std::find(now, now + d_num_bins - 1, best) - now;
    std::for_each(now, now + d_num_bins, [best](float& score) { score -= best; });

    for (index age = 1; age <= d_lag; ++age) {
        const float* then = scores(age);
        const index next = line;
        float highest = then[next];
        for (index bin = 0; bin < d_num_bins && highest < 0; ++bin) {
            if (then[bin] > highest) {
                const float cost =
                    std::min(d_costs.step * static_cast<float>(std::abs(bin - next)),
                             d_costs.jump);
                line = then[bin] - cost > highest ? bin : line;
                highest = std::max(then[bin] - cost, highest);
            }
        }
    }
    return line;
}

} // namespace gr::robust::dsp
