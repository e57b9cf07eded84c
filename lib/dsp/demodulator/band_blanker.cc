// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/band_blanker.h"

#include <numeric>

namespace gr::robust::dsp {
namespace {

constexpr index num_frequencies = 7;
/// To either side of the carrier, in symbol rates.
constexpr double band_edge = 0.36;
/// The memory, in strong impulses.
constexpr float most_evidence = 16;
/// Between these densities in the band, the blanker fades in.
constexpr float harmless_density = 0.6f;
constexpr float harmful_density = 0.85f;

} // namespace

band_blanker::band_blanker(double sps, double carrier)
    : d_band{ static_cast<float>(carrier - band_edge / sps),
              static_cast<float>(2 * band_edge / sps / (num_frequencies - 1)),
              num_frequencies }
{
}

index band_blanker::next()
{
    const symbol_span span = d_blanker.next();
    if (span.count == 0) {
        return 0;
    }
    split_clean(d_blanker.samples(), span.count, d_samples);
    copy(input().samples(span.first), span.count, d_removed);
    blend(-1, d_samples, 1, d_removed, span.count);
    if (const float share = share_to_remove(span.count); share < 1) {
        blend(1 - share, d_removed, 1, d_samples, span.count);
    }
    return span.count;
}

float band_blanker::share_to_remove(index count)
{
    const float removed = real_inner(d_removed, d_removed, count);
    if (removed == 0) {
        return 1;
    }
    const float kept = real_inner(d_samples, d_samples, count);
    d_powers.clear();
    add_periodogram(d_removed, count, d_band, 1.0f / num_frequencies, d_powers.data());
    const float density = std::reduce(d_powers.data(), d_powers.data() + num_frequencies);

    // Only a strong impulse shows its spectrum: the tips of a weak one are white.
    const float strength = removed / (removed + kept);
    const float weight = strength * strength;
    d_evidence = std::min(d_evidence + weight, most_evidence);
    d_in_band += (std::min(density / removed, 2.0f) - d_in_band) * weight / d_evidence;
    return std::clamp((d_in_band - harmless_density) /
                          (harmful_density - harmless_density),
                      0.0f,
                      1.0f);
}

} // namespace gr::robust::dsp
