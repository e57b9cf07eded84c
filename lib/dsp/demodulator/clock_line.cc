// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/clock_line.h"

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {
namespace {

/// The standard deviation of a cell's line in filtered noise, over its energy.
constexpr float noise_deviation = 0.06f;
/// The same for a staggered signal's, whose frames overlap.
constexpr float staggered_deviation = 4;

} // namespace

clock_line::clock_line(matched_filter& input, const waveform& signal)
    : d_input(input),
      d_staggered(signal.is_staggered()),
      d_search(2 * signal.centre_error())
{
}

bool clock_line::extend_to(position wanted)
{
    for (; d_measured < wanted + level_reach; ++d_measured) {
        if (!d_input.extend_to((d_measured + 1) * cell_samples + reach())) {
            return false;
        }
        measure(d_measured);
        if (d_measured >= level_reach) {
            complete(d_measured - level_reach);
        }
    }
    return true;
}

/// Oerder and Meyr: the Fourier coefficient of |x|^2.
void clock_line::measure(position number)
{
    const const_planar x = d_input.at(number * cell_samples);
    std::array<float, working_sps> powers{};
    for (index n = 0; n < cell_samples; n += working_sps) {
        for (index phase = 0; phase < working_sps; ++phase) {
            powers[phase] += power_of(x[n + phase]) * (1.0f / cell_samples);
        }
    }
    d_cells[number] = { powers[0] + powers[1] + powers[2] + powers[3],
                        0,
                        d_staggered
                            ? staggered_line(number)
                            : complex(powers[0] - powers[2], powers[3] - powers[1]) };
}

/// The power of OQPSK and MSK has no line. Their square has two, half a symbol rate to
/// either side of twice the carrier, and the angle between them is the clock's.
complex clock_line::staggered_line(position number)
{
    constexpr index size = spectrum::size;
    constexpr index bins_per_rate = size / working_sps;
    const position middle = number * cell_samples + cell_samples / 2;
    const const_planar x = d_input.at(middle - size / 2);
    const float gain = 1 / (real_inner(x, x, size) + least_power);
    for (index n = 0; n < size; ++n) {
        d_squares.set(n, x[n] * gain * x[n]);
    }
    d_spectrum.transform(d_squares);
    const index centre = std::lround(2 * d_input.centre(middle).best * bins_per_rate);
    const index span = std::lround(d_search * bins_per_rate);
    complex best;
    float total = 1e-20f;
    for (index bin = centre - span; bin <= centre + span; ++bin) {
        const complex product = d_spectrum[bin + bins_per_rate / 2] *
                                std::conj(d_spectrum[bin - bins_per_rate / 2]);
        best = power_of(product) > power_of(best) ? product : best;
        total += std::sqrt(power_of(product));
    }
    return best * static_cast<float>(2 * span + 1) / (total * staggered_deviation);
}

void clock_line::complete(position number)
{
    cell& own = d_cells[number];
    // A median keeps a burst's edges, and does not take an impulse for a burst.
    constexpr index half = 3;
    std::array<float, 2 * half + 1> near{};
    for (index i = 0; i <= 2 * half; ++i) {
        near[i] = d_cells[number + i - half].power;
    }
    std::nth_element(near.begin(), near.begin() + half, near.end());
    float total = 0;
    float weights = 0;
    for (index away = -level_reach; away <= level_reach; ++away) {
        const float power = d_cells[number + away].power;
        const float weight = similarity(power, near[half]);
        total += weight * power;
        weights += weight;
    }
    own.level = total / weights;
    if (!d_staggered) {
        const float excess = std::max(own.power / (2 * own.level + least_power), 1.0f);
        own.line /= noise_deviation * own.level * excess * excess + least_power;
    }
}

} // namespace gr::robust::dsp
