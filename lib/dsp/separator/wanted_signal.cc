// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/wanted_signal.h"

#include "dsp/checks.h"

namespace gr::robust::dsp {
namespace {

constexpr index shortest_preamble = 32;
constexpr index longest_preamble = 4096;
/// The preamble is matched in pieces, so that the carrier may turn once over the whole.
constexpr index pieces = 4;
/// The share of a row's energy that they must explain. Other signals reach it at one
/// position in ten million, if the preamble has 32 symbols.
constexpr float least_match = 0.6f;

/// A source must have half of its power in the band, or twice what white noise has.
constexpr double least_band_share = 0.5;
constexpr double over_white = 2;

constexpr index piece_start(index piece, index length) { return piece * length / pieces; }

} // namespace

wanted_signal::wanted_signal(const source_hints& hints, index inputs, index capacity)
    : d_band(hints.wanted_band),
      d_spectrum(d_band.empty() ? 0 : fourier::long_size),
      d_preamble_length(static_cast<index>(hints.wanted_preamble.size())),
      d_preamble(d_preamble_length),
      d_tails((inputs + 1) * d_preamble_length),
      d_joined(d_preamble_length > 0 ? capacity + d_preamble_length : 0),
      d_correlation(d_joined),
      d_explained(d_preamble_length > 0 ? capacity : 0)
{
    if (!d_band.empty()) {
        require(d_band.size() == 2, "wanted_band", "2 frequencies", d_band.size());
        in_range("wanted_band's lower edge", d_band[0], -0.5, 0.5);
        in_range("wanted_band's upper edge", d_band[1], d_band[0] + 1e-3, 0.5);
        require(d_preamble_length == 0,
                "the length of wanted_preamble",
                "0 if wanted_band is given",
                d_preamble_length);
    }
    if (d_preamble_length == 0) {
        return;
    }
    in_range("the length of wanted_preamble",
             d_preamble_length,
             shortest_preamble,
             longest_preamble);
    for (index piece = 0; piece < pieces; ++piece) {
        const index start = piece_start(piece, d_preamble_length);
        const Eigen::Map<const Eigen::VectorXcf> given(
            &hints.wanted_preamble[start],
            piece_start(piece + 1, d_preamble_length) - start);
        const float norm = given.norm();
        require(std::isnormal(norm),
                "the norm of each quarter of wanted_preamble",
                "finite and above 0",
                norm);
        for (index k = 0; k < given.size(); ++k) {
            d_preamble.set(start + k, std::conj(given[k]) / norm);
        }
    }
}

/// At least 1 if enough of the row's power lies in the band.
float wanted_signal::band_score(const row_set& rows, index i)
{
    const index size = fourier::size_for(rows.length());
    double inside = 0;
    double total = 1e-30;
    for (index start = 0; start < rows.length(); start += size) {
        for (index t = 0; t < size; ++t) {
            d_spectrum[t] = start + t < rows.length() ? rows.row(i)[start + t] : 0;
        }
        d_fourier.transform(d_spectrum.data(), size);
        for (index k = 0; k < size; ++k) {
            const double frequency = static_cast<double>(k < size / 2 ? k : k - size) /
                                     static_cast<double>(size);
            const double power = power_of(d_spectrum[k]);
            inside += frequency >= d_band[0] && frequency <= d_band[1] ? power : 0;
            total += power;
        }
    }
    return static_cast<float>(
        inside / total /
        std::min(least_band_share, over_white * (d_band[1] - d_band[0])));
}

/// At least 1 if the preamble ends somewhere in the row.
float wanted_signal::preamble_score(const row_set& rows, index i, bool continues)
{
    const index length = rows.length();
    const index overlap = d_preamble_length - 1;
    const planar tail = d_tails + i * d_preamble_length;
    if (!continues) {
        fill_zeros(tail, overlap);
    }
    copy(tail, overlap, d_joined);
    copy(rows.row(i), length, d_joined + overlap);
    copy(d_joined + length, overlap, tail);

    std::fill_n(d_explained.data(), length, 0.0f);
    for (index piece = 0; piece < pieces; ++piece) {
        const index start = piece_start(piece, d_preamble_length);
        const index size = piece_start(piece + 1, d_preamble_length) - start;
        combine({ { d_preamble + start }, { d_joined + start }, size, length },
                d_correlation);
        for (index t = 0; t < length; ++t) {
            d_explained[t] += power_of(d_correlation[t]);
        }
    }
    // A window that is mostly empty would be explained by one piece, by chance.
    const double least_energy = static_cast<double>(d_preamble_length) *
                                real_inner(rows.row(i), rows.row(i), length) /
                                rows.count();
    double energy = real_inner(d_joined, d_joined, overlap);
    double best = 0;
    for (index t = 0; t < length; ++t) {
        energy += power_of(d_joined[t + overlap]);
        best = std::max(best, d_explained[t] / std::max(energy, 0.75 * least_energy));
        energy -= power_of(d_joined[t]);
    }
    return static_cast<float>(best) / least_match;
}

index wanted_signal::find(const solution& result, bool continues)
{
    index wanted = 0;
    float best = 1;
    for (index i = 1; given() && i <= result.sources; ++i) {
        const float score = d_band.empty() ? preamble_score(result.rows, i, continues)
                                           : band_score(result.rows, i);
        if (score > best) {
            best = score;
            wanted = i;
        }
    }
    return wanted;
}

} // namespace gr::robust::dsp
