// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/offset_corrector.h"

#include "dsp/simd/kernels.h"

#include <numeric>

namespace gr::robust::dsp {
namespace {

constexpr double cell_symbols = 64;
constexpr double look_ahead_symbols = 256;
/// Memories, in symbols. That of levels centres their window on the output.
constexpr double dc_memory = 4096;
constexpr double levels_memory = look_ahead_symbols;
constexpr double image_memory = 65536;
/// No radio's imbalance makes a cell so far from circular. BPSK with no offset does.
constexpr double most_noncircular = 0.45;

index whole(double count, index unit)
{
    return unit * static_cast<index>(std::ceil(count / static_cast<double>(unit)));
}

void subtract(const_planar in, index count, complex dc, planar out)
{
    std::transform(in.re, in.re + count, out.re, [&](float x) { return x - dc.real(); });
    std::transform(in.im, in.im + count, out.im, [&](float x) { return x - dc.imag(); });
}

} // namespace

void offset_corrector::estimate::add(std::complex<double> value,
                                     double its_variance,
                                     double its_weight)
{
    sum += its_weight * value;
    weight += its_weight;
    variance += its_weight * its_weight * its_variance;
}

void offset_corrector::estimate::forget(double keep)
{
    sum *= keep;
    weight *= keep;
    variance *= keep * keep;
}

complex offset_corrector::estimate::significant() const
{
    const double doubt = 9 * variance / (std::norm(sum) + 1e-300);
    return doubt < 1 ? complex(mean() * (1 - doubt * doubt)) : 0;
}

offset_corrector::offset_corrector(double sps, input_kind kind)
    : d_kind(kind),
      d_sps(sps),
      d_cell(whole(cell_symbols * sps, block_samples)),
      d_look_ahead(whole(look_ahead_symbols * sps, d_cell)),
      d_stream(1, 0, d_look_ahead, false)
{
}

void offset_corrector::measure(const_planar samples, index count)
{
    const float raw_energy = real_inner(samples, samples, count);
    if (raw_energy == 0) {
        return; // A squelch or a lost buffer says nothing about the radio.
    }
    // An offset that has gone would be put back in, and the cells that show it would then
    // weigh too little to undo that.
    const std::complex<double> raw_sum(std::reduce(samples.re, samples.re + count),
                                       std::reduce(samples.im, samples.im + count));
    const double added = std::norm(d_dc.mean()) * static_cast<double>(count) -
                         2 * (std::conj(d_dc.mean()) * raw_sum).real();
    if (d_kind != input_kind::levels && added > raw_energy) {
        d_dc = {};
    }
    const complex dc(d_dc.mean());
    std::complex<double> sum;
    std::complex<double> squares;
    double energy = 0;
    for (index first = 0; first < count; first += block_samples) {
        const index size = std::min(block_samples, count - first);
        subtract(samples + first, size, dc, d_centred);
        const const_planar x = d_centred;
        sum += complex(std::reduce(x.re, x.re + size), std::reduce(x.im, x.im + size));
        energy += real_inner(x, x, size);
        // conj(j conj(x)) x = -j x^2
        squares += complex(0, 1) * inner({ x.im, x.re }, x, size);
    }
    const auto size = static_cast<double>(count);
    const double symbols = size / d_sps;
    const double power = energy / size + least_power;
    const std::complex<double> mean = sum / size;
    // Quiet cells show a radio's DC best. But the mean of levels belongs to each burst.
    const bool is_levels = d_kind == input_kind::levels;
    d_dc.forget(std::exp(-symbols / (is_levels ? levels_memory : dc_memory)));
    d_dc.add(std::complex<double>(dc) + mean,
             std::max(power - std::norm(mean), 0.0) / symbols,
             is_levels ? symbols : symbols / power);

    const std::complex<double> noncircularity = squares / size / power;
    if (d_kind == input_kind::iq && std::abs(noncircularity) < most_noncircular) {
        d_image.forget(std::exp(-symbols / image_memory));
        d_image.add(noncircularity, 1 / symbols, symbols);
    }
}

index offset_corrector::next()
{
    const position now = d_stream.now();
    const index present = d_stream.available(now, d_look_ahead);
    if (present == 0) {
        return 0;
    }
    for (; d_measured + d_cell <= now + d_look_ahead && d_measured < now + present;
         d_measured += d_cell) {
        measure(d_stream.samples(d_measured),
                std::min<index>(d_cell, now + present - d_measured));
    }
    const index count = std::min(present, block_samples);
    const complex dc = d_dc.significant();
    const complex image = d_image.significant() / 2.0f;
    const const_planar in = d_stream.samples(now);
    for (index n = 0; n < count; ++n) {
        const complex x = in[n] - dc;
        d_samples[n] = x - image * std::conj(x);
    }
    d_stream.advance(count);
    return count;
}

} // namespace gr::robust::dsp
